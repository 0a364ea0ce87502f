import { useCallback, useEffect, useState } from "preact/hooks";
import { messageOf } from "./client";

export const REFRESH_MS = 3000;

export type Loader<T> = (signal: AbortSignal) => Promise<T>;

export interface Load<T> {
  /** The latest good reply. It outlives a failed refresh, but not a change of loader. */
  value?: T;
  error?: string;
  reload: () => void;
}

/** Runs `loader`, whose identity must be stable, and again every `everyMs` while the page is visible. */
export function useLoad<T>(loader: Loader<T>, everyMs?: number): Load<T> {
  const [state, setState] = useState<{ loader?: Loader<T>; value?: T; error?: string }>({});
  const [round, setRound] = useState(0);

  useEffect(() => {
    const stop = new AbortController();
    let timer: number | undefined;
    const runWhenVisible = (): void => {
      if (!document.hidden) void run();
      else document.addEventListener("visibilitychange", runWhenVisible, { once: true, signal: stop.signal });
    };
    const run = async (): Promise<void> => {
      const began = performance.now();
      const outcome = await loader(stop.signal).then(
        (value) => ({ value }),
        (error: unknown) => ({ error: messageOf(error) }),
      );
      if (stop.signal.aborted) return;
      setState((old) => ({ loader, value: old.loader === loader ? old.value : undefined, ...outcome }));
      // A slow reply means a busy ledger or a long backlog, and the console must not add to either.
      const pause = Math.min(5 * (performance.now() - began), 60_000);
      if (everyMs) timer = setTimeout(runWhenVisible, Math.max(everyMs, pause));
    };
    void run();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [loader, everyMs, round]);

  const reload = useCallback(() => setRound((old) => old + 1), []);
  return state.loader === loader ? { value: state.value, error: state.error, reload } : { reload };
}
