import assert from "node:assert/strict";

/** Checks that two recorded requests agree in all but the headers that are not named. */
export function assertSameRequest(ours, theirs, headerNames) {
  const essence = ({ method, path, query, body, headers }) => ({
    method,
    path,
    query,
    body,
    type: method === "POST" && headers["content-type"].split(";")[0],
    headers: headerNames.map((name) => [name, headers[name] ?? assert.fail(`There is no header ${name}.`)]),
  });
  assert.deepEqual(essence(ours), essence(theirs));
}
