// Where the test kit takes the place of every ledger. Until "opledger/testing" is imported, nothing is there.

import type { Workshop } from "../worker/workshop.js";
import type { Target } from "./address.js";
import type { Connection } from "./connection.js";

export interface StandIn {
  connect(target: Target, workshop: () => Workshop | undefined): Connection;
}

// On the global object, since a test runner may load this package more than once.
const key = Symbol.for("opledger.standIn");
const holder = globalThis as { [key]?: { kit?: StandIn; realConnections: number } };

export const standIn = (holder[key] ??= { realConnections: 0 });

/** These two reach the processes that a test starts. The Python client reads them too. */
export const folderVariable = "OPLEDGER_TEST_FOLDER";
export const configVariable = "OPLEDGER_TEST_CONFIG";
