// The timers are imported by name, which a test's fake ones do not replace.

import { clearTimeout, setTimeout } from "node:timers";
import { timerMsMax } from "./duration.js";

/** Gives what `work` gives, or nothing after `ms`. Meanwhile the process stays alive, even if `work` lets it go. */
export async function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  try {
    return await Promise.race([work, new Promise<undefined>((end) => (timer = setTimeout(() => end(undefined), ms)))]);
  } finally {
    clearTimeout(timer);
  }
}

export const keptAlive = (work: Promise<unknown>): Promise<unknown> => within(timerMsMax, work);
