import { toJson } from "./json.js";
import type { Connection } from "./transport/connection.js";
import type { Amount, Answer, Filter, LedgerEvent, Operation, Page, Ruling } from "./types.js";

type Grouping = "tool" | "tenant" | "currency" | "status" | "day";
type Total = Partial<Record<Grouping, string>> & { count: number; amount?: Amount };
type Remarks = { note?: string; by?: string };

const operationPath = (id: string): string => `/v1/operations/${encodeURIComponent(id)}`;

/** Reading the record, and an operator's rulings on it. */
export class Audit {
  constructor(protected readonly connection: Connection) {}

  /** One operation, with its events. Of a long history it gives both ends; `next_cursor` as `cursor` reads on. */
  operation(id: string, { cursor }: { cursor?: string } = {}): Promise<Operation> {
    return this.#get(operationPath(id), { cursor });
  }

  /** Newest first, page after page. */
  async *operations(filter: Filter = {}): AsyncGenerator<Operation> {
    type Listing = { operations: Operation[]; next_cursor?: string | null };
    let cursor: string | undefined;
    do {
      const page: Listing = await this.#get("/v1/operations", { ...filter, cursor });
      yield* page.operations;
      cursor = page.next_cursor ?? undefined;
    } while (cursor);
  }

  /** One page of the history after `cursor`, refused calls included. */
  events(filter: Filter & Page = {}): Promise<{ events: LedgerEvent[]; next_cursor: string }> {
    return this.#get("/v1/events", filter);
  }

  async totals(by: Grouping[] = [], filter: Filter = {}): Promise<Total[]> {
    const query = { ...filter, by: by.join(",") || undefined };
    return (await this.#get<{ totals: Total[] }>("/v1/totals", query)).totals;
  }

  status(): Promise<Record<string, unknown>> {
    return this.#get("/v1/status");
  }

  resolve(id: string, ruling: Ruling): Promise<Answer> {
    return this.#rule(id, "resolve", ruling);
  }

  approve(id: string, remarks: Remarks = {}): Promise<Answer> {
    return this.#rule(id, "approve", remarks);
  }

  deny(id: string, remarks: Remarks = {}): Promise<Answer> {
    return this.#rule(id, "deny", remarks);
  }

  recheck(id: string, remarks: Remarks = {}): Promise<Answer> {
    return this.#rule(id, "recheck", remarks);
  }

  #get<Body>(path: string, parameters: object = {}): Promise<Body> {
    const query = Object.entries(parameters as Record<string, string | number | Date | undefined>).flatMap(
      ([name, value]) =>
        value === undefined ? [] : `${name}=${encodeURIComponent(value instanceof Date ? value.toISOString() : value)}`,
    );
    return this.connection.json({ method: "GET", path: query.length > 0 ? `${path}?${query.join("&")}` : path });
  }

  #rule(id: string, action: string, body: object): Promise<Answer> {
    return this.connection.json({ method: "POST", path: `${operationPath(id)}/${action}`, body: toJson(body) });
  }
}
