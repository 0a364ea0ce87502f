// A Claude Agent SDK session's history, which is to be had only from its transcript.

import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { Recent } from "../protect/recent.js";
import type { HistoryItem } from "../protect/turns.js";

/** What the SDK tells a `PreToolUse` hook. */
export interface HookInput {
  session_id: string;
  transcript_path: string;
  prompt_id?: string;
  /** Set inside a subagent. */
  agent_id?: string;
  tool_name?: string;
  tool_input?: unknown;
  tool_use_id?: string;
}

interface Block {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  input?: unknown;
  tool_use_id?: string;
  content?: unknown;
}

interface Entry {
  type?: string;
  uuid?: string;
  parentUuid?: string | null;
  isMeta?: boolean;
  message?: { model?: string; content: string | Block[] };
}

const writtenWithinMs = 3000;
/** By prompt, so that all the calls for one get the same turn. */
const histories = new Recent<Promise<HistoryItem[]>>(100);

function itemsOf({ type, uuid: id, isMeta, message }: Entry): HistoryItem[] {
  // On a resume the SDK makes up messages of its own, to close an unfinished turn.
  if (!message || isMeta || message.model === "<synthetic>") return [];
  const blocks = typeof message.content === "string" ? [{ type: "text", text: message.content }] : message.content;
  const ofType = (kind: string): Block[] => blocks.filter((block) => block.type === kind);
  if (type === "assistant") {
    const calls = ofType("tool_use").map((use) => ({ id: use.id, name: use.name ?? "", arguments: use.input }));
    return [{ role: "model", id, calls }];
  }
  if (type !== "user") return [];
  const results = ofType("tool_result");
  if (results.length === 0) return [{ role: "user", id, content: blocks.map((block) => block.text ?? block.type) }];
  return results.map((block) => ({ role: "tool", id, callId: block.tool_use_id, result: block.content }));
}

function entryOf(line: string): Entry | [] {
  try {
    return JSON.parse(line) as Entry;
  } catch {
    return [];
  }
}

/** A session that is resumed at an earlier message keeps what had followed that, as a dead branch. */
function liveItemsOf(transcript: string): HistoryItem[] {
  const live: { uuid?: string; items: HistoryItem[] }[] = [];
  for (const entry of transcript.split("\n").flatMap(entryOf)) {
    const items = itemsOf(entry);
    const isPrompt = items[0]?.role === "user" && entry.parentUuid;
    const parent = isPrompt ? live.findLastIndex(({ uuid }) => uuid === entry.parentUuid) : -1;
    if (parent >= 0) live.length = parent + 1;
    live.push({ uuid: entry.uuid, items });
  }
  return live.flatMap(({ items }) => items);
}

/** The transcript is written a moment after the hook is called, and not at all with `persistSession: false`. */
async function read(input: HookInput): Promise<HistoryItem[]> {
  // A subagent's calls are in a transcript of its own.
  const mark = JSON.stringify(input.agent_id ? input.prompt_id : input.tool_use_id);
  for (const deadline = performance.now() + writtenWithinMs; performance.now() < deadline; await sleep(25)) {
    const text = await readFile(input.transcript_path, "utf8").catch(() => "");
    if (text.includes(mark)) return liveItemsOf(text);
  }
  if (!input.prompt_id) return [];
  // A turn is named by what it follows.
  return [
    { role: "model", id: input.prompt_id },
    { role: "user", content: "" },
  ];
}

/** It ends with the hook's own call. That tool has `name` in it, in place of its full one. */
export async function historyOf(input: HookInput, name: string): Promise<HistoryItem[]> {
  const key = `${input.session_id} ${input.prompt_id ?? input.tool_use_id}`;
  if (!histories.has(key)) histories.set(key, read(input));
  const own = { id: input.tool_use_id, name, arguments: input.tool_input };
  const earlier = ((await histories.get(key)) ?? []).map((item) => {
    if (item.role !== "model") return item;
    return { ...item, calls: item.calls?.map((call) => (call.name === input.tool_name ? { ...call, name } : call)) };
  });
  return [...earlier, { role: "model", calls: [own] }];
}
