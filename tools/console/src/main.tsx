import { render } from "preact";
import { App } from "./app";
import { spellOutHiddenText } from "./visible-text";

spellOutHiddenText();
render(<App />, document.getElementById("app") ?? document.body);
