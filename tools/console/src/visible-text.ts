// Spells out the characters that hide or reorder text, so that an approver reads what will be sent.

import { Fragment, options, type ComponentChildren } from "preact";

// One joiner or emoji selector after a letter or symbol outside ASCII is ordinary writing, as in Persian.
const ORDINARY = String.raw`[\n\t]|(?<=[^\p{ASCII}\p{DI}])(?:\u200c|\u200d|\ufe0f)`;
const HIDDEN = new RegExp(String.raw`(?!${ORDINARY})[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{DI}]`, "gu");

function escaped(char: string): string {
  const hex = (char.codePointAt(0) ?? 0).toString(16).padStart(4, "0");
  return hex.length > 4 ? `\\u{${hex}}` : `\\u${hex}`;
}

function visible(children: ComponentChildren): ComponentChildren {
  if (typeof children === "string") return children.replace(HIDDEN, escaped);
  return Array.isArray(children) ? children.map(visible) : children;
}

/** Applies to the text of every element, so that no page can forget it. Links and requests keep the true values. */
export function spellOutHiddenText(): void {
  options.vnode = ({ type, props }) => {
    if ((typeof type === "string" || type === Fragment) && props.children) props.children = visible(props.children);
  };
}
