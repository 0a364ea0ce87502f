import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { formatCount } from "../format";

/** The first few of many, and a button that shows `step` more of them. */
export function useFirst<T>(all: T[], atFirst: number, step = atFirst): [shown: T[], more: VNode | null] {
  const [length, setLength] = useState(atFirst);
  const more = (
    <button type="button" onClick={() => setLength(length + step)}>
      Show more ({formatCount(all.length - length)} left)
    </button>
  );
  return [all.slice(0, length), all.length > length ? more : null];
}
