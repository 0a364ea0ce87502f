import { parseJson } from "./json";
import type { OperationWithEvents } from "./types";

export type Query = Record<string, string | undefined>;

export class ApiError extends Error {
  /** `code` is the ledger's refusal code, or `unreachable` if no answer of the ledger's came. */
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function isRefusal(error: unknown, code: string): boolean {
  return error instanceof ApiError && error.code === code;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  // Not URLSearchParams: its "+" for a space is a convention of forms, not of URLs.
  const text = given.map(([name, value]) => `${name}=${encodeURIComponent(value)}`).join("&");
  return text ? `${path}?${text}` : path;
}

function unreachable(): never {
  throw new ApiError("unreachable", "The ledger cannot be reached.");
}

async function refusalIn(response: Response): Promise<ApiError> {
  const body = (await response.json().catch(() => null)) as { error?: { code?: string; message?: string } } | null;
  const { code, message } = body?.error ?? {};
  return new ApiError(code ?? "unreachable", message ?? `The ledger cannot be reached (HTTP ${response.status}).`);
}

export class Api {
  constructor(
    private readonly token = "",
    private readonly onUnauthorized?: () => void,
  ) {}

  get<T>(path: string, query: Query = {}, signal?: AbortSignal): Promise<T> {
    return this.json(withQuery(path, query), { signal });
  }

  post<T>(path: string, body: object): Promise<T> {
    return this.json(path, { method: "POST", body: JSON.stringify(body) });
  }

  /** It goes on if the tab is closed straight afterwards. */
  delete<T>(path: string): Promise<T> {
    return this.json(path, { method: "DELETE", keepalive: true });
  }

  operation(id: string, signal?: AbortSignal): Promise<OperationWithEvents> {
    return this.get(`operations/${encodeURIComponent(id)}`, {}, signal);
  }

  async file(path: string, query: Query): Promise<Blob> {
    return (await this.send(withQuery(path, query), {})).blob().catch(unreachable);
  }

  private async json<T>(path: string, init: RequestInit): Promise<T> {
    return parseJson(await (await this.send(path, init)).text().catch(unreachable)) as T;
  }

  private async send(path: string, init: RequestInit): Promise<Response> {
    const headers = new Headers(this.token ? { Authorization: `Bearer ${this.token}` } : {});
    if (init.body) headers.set("Content-Type", "application/json");
    const response = await fetch(`v1/${path}`, { ...init, headers, cache: "no-store" }).catch(unreachable);
    if (response.status === 401) this.onUnauthorized?.();
    if (!response.ok) throw await refusalIn(response);
    return response;
  }
}
