// One case of the report: its calls side by side, the writes between, and what would change it.

import type { VNode } from "preact";
import { count, isObject, type Json } from "../api/json";
import { oneLine, type Case, type RehearsedCall } from "../api/report";
import { plural } from "../format";
import { Text, Value } from "../parts/values";
import { operationLink } from "../route";
import { SuggestedEdit } from "./suggestion";

function headingOf(found: Case): string {
  if (found.kind === "review") return `${plural(count(found.count), "call")} would go to a person`;
  if (found.kind === "near_repeat") return "a near repeat would run";
  return found.code ? `it would be refused as ${found.code}` : `it would be ${found.kind}`;
}

function argumentsOf(call: RehearsedCall): Map<string, Json> {
  return new Map(isObject(call.arguments) ? Object.entries(call.arguments) : []);
}

/** As JSON, since `1` and `"1"` may be all that differs. */
function Exact({ json }: { json?: Json }): VNode {
  if (json === undefined) return <span class="muted">Not given</span>;
  return (
    <code>
      <Text>{oneLine(json)}</Text>
    </code>
  );
}

function SideBySide({ earlier, found }: { earlier: RehearsedCall; found: Case }): VNode {
  const calls = [earlier, found.call];
  const sides = calls.map(argumentsOf);
  const names = new Set(sides.flatMap((side) => [...side.keys()]));
  return (
    <table class="pair">
      <thead>
        <tr>
          <td />
          {calls.map(({ place, tool }, index) => (
            <th key={place} scope="col">
              <a href={operationLink(place)}>{index === 0 ? "The earlier call" : "This call"}</a>
              {earlier.tool !== found.tool && <div>{tool}</div>}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {[...names].map((name) => {
          const differs = found.differs?.includes(name);
          return (
            <tr key={name} class={differs ? "differs warn" : undefined}>
              <th scope="row">
                <Text>{name}</Text> {differs && <small>differs</small>}
              </th>
              {sides.map((side, index) => (
                <td key={index}>
                  <Exact json={side.get(name)} />
                </td>
              ))}
            </tr>
          );
        })}
      </tbody>
      <tfoot>
        <tr>
          <th scope="row">Its real result</th>
          {calls.map(({ place, result }) => (
            <td key={place} class="muted">
              <Text>{result}</Text>
            </td>
          ))}
        </tr>
      </tfoot>
    </table>
  );
}

function Alone({ found }: { found: Case }): VNode {
  const { place, result } = found.call;
  return (
    <div class="columns">
      <div>
        <h4>
          <a href={operationLink(place)}>{count(found.count) > 1 ? "The first of them" : "The call"}</a>
        </h4>
        <Value json={found.call.arguments} />
      </div>
      <div>
        <h4>Its real result</h4>
        <Text>{result}</Text>
      </div>
    </div>
  );
}

function Remark({ name, text }: { name: string; text?: string }): VNode | null {
  if (!text) return null;
  return (
    <p>
      <span class="muted">{name}:</span> <Text>{text}</Text>
    </p>
  );
}

export function CaseCard({ found }: { found: Case }): VNode {
  const { earlier, between = [], suggestions } = found;
  return (
    <article class="card stack">
      <h3>
        {found.tool}: {headingOf(found)}
      </h3>
      <Remark name="After the error" text={found.error} />
      <Remark name="The model would be told" text={found.reason} />
      {earlier ? <SideBySide earlier={earlier} found={found} /> : <Alone found={found} />}
      {between.length > 0 && (
        <div>
          <h4>Writes between them</h4>
          <ol class="rows">
            {between.map((write) => (
              <li key={write.place}>
                <a href={operationLink(write.place)}>{write.tool}</a> <Exact json={write.arguments} />
              </li>
            ))}
          </ol>
        </div>
      )}
      {suggestions.length === 0 ? (
        <p class="muted">No edit that was rehearsed changes it.</p>
      ) : (
        <div>
          <h4>{suggestions.length > 1 ? "Any one of these would change it" : "This would change it"}</h4>
          <ol class="suggestions">
            {suggestions.map((suggestion, index) => (
              <SuggestedEdit key={index} suggestion={suggestion} />
            ))}
          </ol>
        </div>
      )}
    </article>
  );
}
