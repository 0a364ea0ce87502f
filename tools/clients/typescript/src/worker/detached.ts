// Background work serves every caller, so it must not see the AsyncLocalStorage stores of whoever started it.

import { AsyncResource } from "node:async_hooks";

const root = new AsyncResource("opledger");

// Even this module may be loaded inside a request, by `import()`. Node has no way to ask for an empty context, so the
// stores that `root` has inherited are taken from where Node keeps them: the first name up to Node 22, then the second.
for (const key of Object.getOwnPropertySymbols(root)) {
  if (["kResourceStore", "context_frame"].includes(key.description ?? "")) Reflect.set(root, key, undefined);
}

export function detached(work: () => void): void {
  root.runInAsyncScope(work);
}
