// The client that the manual's return imports. With DIE_AFTER, the process is killed once that write has been made.

export class Rejected extends Error {}

export async function post(path, body, { key, signal }) {
  const request = { method: "POST", headers: { "Idempotency-Key": key }, body: JSON.stringify(body), signal };
  const response = await fetch(process.env.PROVIDERS_URL + path, request);
  if (path === process.env.DIE_AFTER) process.kill(process.pid, "SIGKILL");
  if (response.status === 422) throw new Rejected(await response.text());
  return response.json();
}
