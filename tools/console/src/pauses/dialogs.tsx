import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { isRefusal, type Api } from "../api/client";
import type { Pause, Scope } from "../api/types";
import { FormDialog } from "../parts/form-dialog";
import { NotPaused } from "../parts/watched";
import { useLedger } from "../session";
import { PauseWords } from "./banner";
import { covers, describeScope } from "./scope";

type OnClose = (receipt?: string) => void;

/** Gives the pauses that are in force afterwards. */
async function change(
  api: Api,
  verb: "pause" | "resume",
  { tool, tenant }: Scope,
  signature: object,
): Promise<Pause[]> {
  const body = { tool: tool || undefined, tenant: tenant || undefined, ...signature };
  try {
    return (await api.post<{ paused: Pause[] }>(`admin/${verb}`, body)).paused;
  } catch (error) {
    if (!isRefusal(error, "unreachable")) throw error;
    throw new Error(`No answer came, so the ${verb} may or may not be in force. Try again.`, { cause: error });
  }
}

export function PauseDialog({ onClose }: { onClose: OnClose }): VNode {
  const { api, me, status } = useLedger();
  const [tool, setTool] = useState("");
  const [tenant, setTenant] = useState("");
  const scope = { tool, tenant: tenant.trim() };
  const what = describeScope({ tool, tenant: scope.tenant || (me.tenants === "all" ? "" : me.tenants.join(", ")) });
  const submit = async (signature: object): Promise<string> => {
    await change(api, "pause", scope, signature);
    return `You paused ${what}`;
  };
  return (
    <FormDialog
      question="Pause writes?"
      consequence={
        <>
          This stops {what} until someone resumes. New calls are refused, and resends and approved writes wait. A
          request that has already left may still land. <NotPaused tool={tool} />
        </>
      }
      button="Pause now"
      isRisky
      onSubmit={submit}
      onClose={onClose}
    >
      <label>
        Tool
        <select value={tool} onChange={(event) => setTool(event.currentTarget.value)}>
          <option value="">All tools</option>
          {status?.tools
            .filter(({ read_only }) => !read_only)
            .map(({ name }) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
        </select>
      </label>
      <label>
        Tenant
        {me.tenants === "all" ? (
          <input
            placeholder="All tenants"
            autocomplete="off"
            autocapitalize="none"
            value={tenant}
            onInput={(event) => setTenant(event.currentTarget.value)}
          />
        ) : (
          <select value={tenant} onChange={(event) => setTenant(event.currentTarget.value)}>
            <option value="">All your tenants</option>
            {me.tenants.map((name) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </select>
        )}
      </label>
    </FormDialog>
  );
}

export function ResumeDialog({ pause, onClose }: { pause: Pause; onClose: OnClose }): VNode {
  const { api, status } = useLedger();
  // The ledger lifts the narrower pauses too, and someone else may have set one for another reason.
  const lifted = status?.paused?.filter((each) => covers(pause, each)) ?? [];
  const submit = async (signature: object): Promise<string> => {
    const wider = (await change(api, "resume", pause, signature)).find((each) => covers(each, pause));
    return wider
      ? `The pause on ${describeScope(wider)} still holds. You lifted a narrower one`
      : `You resumed ${describeScope(pause)}`;
  };
  return (
    <FormDialog
      question={`Resume ${describeScope(pause)}?`}
      consequence={`This lifts ${lifted.length > 1 ? `all ${lifted.length} pauses above` : "the pause"}. The writes that waited are sent, unless another pause holds them.`}
      button="Resume now"
      onSubmit={submit}
      onClose={onClose}
    >
      {lifted.map((each, index) => (
        <div key={index} class="inset">
          <PauseWords pause={each} />
        </div>
      ))}
    </FormDialog>
  );
}
