// The AI SDK's messages, as a history. They have no ids.

import type { ModelMessage } from "ai";
import type { HistoryItem } from "../protect/turns.js";

export function historyOf(messages: readonly ModelMessage[]): HistoryItem[] {
  return messages.flatMap(({ role, content }): HistoryItem[] => {
    const parts = typeof content === "string" ? [{ type: "text", text: content } as const] : content;
    if (role === "system") return [];
    if (role === "user") return [{ role, content: parts.map((part) => ("text" in part ? part.text : part.type)) }];
    const calls = parts.flatMap((part) =>
      part.type === "tool-call" ? { id: part.toolCallId, name: part.toolName, arguments: part.input } : [],
    );
    const results = parts.flatMap((part): HistoryItem | [] =>
      part.type === "tool-result" ? { role: "tool", callId: part.toolCallId, result: part.output } : [],
    );
    if (role === "tool") return results;
    // The results of a provider's own tools are in the midst of the model's answer.
    return [{ role: "model", calls }, ...results, { role: "model" }];
  });
}
