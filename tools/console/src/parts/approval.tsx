// What an approver goes by: the facts that the ledger read, and where the approval stands.

import type { VNode } from "preact";
import { count } from "../api/json";
import type { Operation } from "../api/types";
import { plural } from "../format";
import { useLedger } from "../session";
import { approvalsNeeded } from "../statuses";
import { Deadline, Fields, Value } from "./values";

export function FactsRead({ of }: { of: Operation }): VNode | null {
  if (!of.facts) return null;
  return (
    <div>
      <h4>Facts from your system</h4>
      <Value json={of.facts} />
    </div>
  );
}

export function ApprovalFields({ of }: { of: Operation }): VNode | null {
  const { me } = useLedger();
  const { approval, note } = of;
  const waiting = of.status === "awaiting_approval" ? approval : undefined;
  const names = (approval?.approved_by ?? []).map((name) => (name === me.name ? `${name} (you)` : name));
  if (!waiting && !note && names.length === 0) return null;
  return (
    <div>
      <h4>Approval</h4>
      <Fields
        fields={[
          ["Approved by", names.join(", ")],
          ["Still needs", waiting && `${approvalsNeeded(of)} of ${plural(count(waiting.approvers), "approval")}`],
          ["Lapses", waiting?.expires_at && <Deadline at={waiting.expires_at} />],
          ["Approver's note", note],
        ]}
      />
    </div>
  );
}
