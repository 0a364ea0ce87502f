// The pauses in force, at the top of every page, and the dialogs that set and lift one.

import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Pause } from "../api/types";
import { formatTime } from "../format";
import { Receipt } from "../parts/states";
import { useLedger } from "../session";
import { PauseBanner } from "./banner";
import { PauseDialog, ResumeDialog } from "./dialogs";

interface Props {
  /** The page below. A receipt stays only as long as it does. */
  path: string;
  /** The open dialog: for a new pause, or to lift this one. */
  open?: Pause | "new";
  setOpen: (open?: Pause) => void;
}

export function Pauses({ path, open, setOpen }: Props): VNode {
  const { status, refreshStatus } = useLedger();
  const [receipt, setReceipt] = useState<string>();

  useEffect(() => setReceipt(undefined), [path]);

  const close = (words?: string): void => {
    // With its time, since it may still stand when a colleague has paused again.
    if (words) setReceipt(`${words}, at ${formatTime(new Date().toISOString())}.`);
    setOpen(undefined);
    refreshStatus();
  };
  return (
    <>
      {status?.paused?.map((pause) => (
        <PauseBanner
          key={JSON.stringify([pause.tool, pause.tenant, pause.token])}
          pause={pause}
          onResume={() => setOpen(pause)}
        />
      ))}
      {receipt && <Receipt key={receipt}>{receipt}</Receipt>}
      {open === "new" ? <PauseDialog onClose={close} /> : open && <ResumeDialog pause={open} onClose={close} />}
    </>
  );
}
