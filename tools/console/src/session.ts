// Signing in. The token lives in this tab's session storage, and never in a URL.

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { Api, isRefusal } from "./api/client";
import type { LedgerStatus, Me } from "./api/types";

const TOKEN_KEY = "opledger.token";

export interface Session {
  api: Api;
  me: Me;
}

export interface Ledger extends Session {
  status?: LedgerStatus;
  refreshStatus: () => void;
}

export const LedgerContext = createContext<Ledger | null>(null);

export function useLedger(): Ledger {
  const ledger = useContext(LedgerContext);
  if (!ledger) throw new Error("A page was drawn before signing in.");
  return ledger;
}

export function seesSeveralTenants(me: Me): boolean {
  return me.tenants === "all" || me.tenants.length > 1;
}

/** An approver may read only the writes that await approval: no status, alerts, history or totals. */
export function seesOnlyApprovals(me: Me): boolean {
  return me.role === "approver";
}

export function forgetToken(): void {
  sessionStorage.removeItem(TOKEN_KEY);
}

/** Forgets the token first, so that a ledger that is slow or away cannot keep anyone signed in. */
export function endSession(): void {
  const token = sessionStorage.getItem(TOKEN_KEY);
  forgetToken();
  if (token) new Api(token).delete("session").catch(() => undefined);
}

export async function signIn(token: string, onExpiry: () => void): Promise<Session> {
  const unknownToken = new Error("The ledger does not know this token.");
  if (!/^[ -~]+$/.test(token)) throw unknownToken;
  const me = await new Api(token).get<Me>("me").catch((error: unknown) => {
    throw isRefusal(error, "unauthorized") ? unknownToken : error;
  });
  if (me.role === "caller" || me.role === "worker") {
    throw new Error(`This is a ${me.role}'s token. The console needs an operator's, an approver's or an auditor's.`);
  }
  sessionStorage.setItem(TOKEN_KEY, token);
  return { me, api: new Api(token, onExpiry) };
}

export function hasSignInCode(): boolean {
  return location.hash.startsWith("#code=");
}

/** Signs in with the one-time code in the address, else with the token that this tab already has. */
export async function resumeSession(onExpiry: () => void, landing = "#/"): Promise<Session | undefined> {
  let token = sessionStorage.getItem(TOKEN_KEY);
  if (hasSignInCode()) {
    const code = new URLSearchParams(location.hash.slice(1)).get("code");
    history.replaceState(null, "", landing);
    token = (await new Api().post<{ token: string }>("session", { code })).token;
  }
  return token ? signIn(token, onExpiry) : undefined;
}
