// Which ledger is meant: a server's URL, or a store on this machine.

import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parse } from "yaml";
import { LedgerError, describeError } from "../errors.js";

export interface AddressOptions {
  /** A running server. By default OPLEDGER_URL, unless `store` or `config` is given. */
  url?: string;
  /** By default OPLEDGER_TOKEN. Defining tools needs the role `worker`. */
  token?: string;
  /** The local store's folder. By default the configuration's, else ./ledger-data. */
  store?: string;
  /** By default ./opledger.yaml, if there is one. */
  config?: string;
  /** By default OPLEDGER_BIN, else `opledger` on PATH. */
  binary?: string;
}

export interface LocalAddress {
  store: string;
  config: string | undefined;
  binary: string;
  cwd: string;
}

export type Address = LocalAddress | { url: string; token: string | undefined };

// The command line reads the same key, and both must arrive at one store.
function configuredStore(config: string): string {
  let store: unknown;
  try {
    store = (parse(readFileSync(config, "utf8"), { prettyErrors: false }) as { store?: unknown } | null)?.store;
  } catch (error) {
    throw new LedgerError("bad_configuration", `${config} cannot be read. ${describeError(error)}`);
  }
  store ??= "ledger-data";
  if (typeof store !== "string") throw new LedgerError("bad_configuration", `The store in ${config} must be text.`);
  return store.replace(/\$\{env\.(\w+)\}/g, (_, name: string) => {
    const value = process.env[name];
    if (!value) throw new LedgerError("bad_configuration", `The store in ${config} needs ${name}, which is not set.`);
    return value;
  });
}

function localAddress(options: AddressOptions): LocalAddress {
  const named = resolve(options.config ?? "opledger.yaml");
  const config = options.config !== undefined || existsSync(named) ? named : undefined;
  const store = options.store ?? (config ? configuredStore(config) : "ledger-data");
  if (store.includes("://")) {
    throw new LedgerError("bad_configuration", "This store is no folder. Run `opledger serve` and set OPLEDGER_URL.");
  }
  return {
    store: options.store === undefined ? resolve(dirname(named), store) : resolve(store),
    config,
    binary: options.binary ?? (process.env.OPLEDGER_BIN || "opledger"),
    cwd: process.cwd(),
  };
}

export function addressOf(options: AddressOptions): Address {
  const isLocal = options.store !== undefined || options.config !== undefined;
  if (isLocal && options.url !== undefined) throw new TypeError("Give either `url`, or `store` and `config`.");
  const url = isLocal ? undefined : (options.url ?? (process.env.OPLEDGER_URL || undefined));
  if (url === undefined) return localAddress(options);
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
    throw new TypeError("The ledger's URL must look like http://127.0.0.1:7411 or https://ledger.example.");
  }
  return { url: url.replace(/\/+$/, ""), token: (options.token ?? process.env.OPLEDGER_TOKEN)?.trim() };
}
