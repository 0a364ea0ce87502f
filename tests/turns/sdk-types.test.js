// What the server exports is written out as literals, so that the compiler also objects to members it does not know.

import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import ts from "typescript";
import { call, formats } from "./support/formats.js";
import { startLedger } from "./support/ledger.js";

const ledger = await startLedger();

const imports = `
  import type OpenAI from "openai";
  import type Anthropic from "@anthropic-ai/sdk";
  import type * as Gemini from "@google/genai";
  import type * as Bedrock from "@aws-sdk/client-bedrock-runtime";
`;

const sdkTypes = {
  "openai-responses": {
    tools: "OpenAI.Responses.Tool[]",
    output: "OpenAI.Responses.ResponseTextConfig['format']",
    items: "OpenAI.Responses.ResponseInputItem[]",
  },
  "openai-chat": {
    tools: "OpenAI.ChatCompletionTool[]",
    output: "OpenAI.ChatCompletionCreateParams['response_format']",
    items: "OpenAI.ChatCompletionMessageParam[]",
  },
  anthropic: {
    tools: "Anthropic.Tool[]",
    output: "Anthropic.OutputConfig['format']",
    items: "Anthropic.MessageParam[]",
  },
  gemini: { tools: "Gemini.Tool[]", output: "Gemini.GenerateContentConfig", items: "Gemini.Content[]" },
  bedrock: { tools: "Bedrock.Tool[]", output: "Bedrock.OutputConfig['textFormat']", items: "Bedrock.Message[]" },
};

/** Compiles each `[type, value]` as a file of its own, and gives the compiler's complaints about each. */
function complaints(cases) {
  const sources = new Map(
    cases.map(([type, value], i) => [
      fileURLToPath(new URL(`case-${i}.ts`, import.meta.url)),
      `${imports} export const value: NonNullable<${type}> = ${JSON.stringify(value)};`,
    ]),
  );
  const options = { strict: true, skipLibCheck: true, target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.NodeNext };
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => sources.get(path) ?? ts.sys.readFile(path);
  const program = ts.createProgram([...sources.keys()], options, host);
  return [...sources.keys()].map((path) => {
    const file = program.getSourceFile(path);
    const found = [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)];
    return found.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"));
  });
}

async function itemsOf(format, response, answerCount) {
  const turn = await ledger.turn(format, response);
  assert.equal(turn.answers.length, answerCount);
  return turn.items;
}

test("the vendors' types accept tools, output settings and results", async (t) => {
  const cases = [];
  for (const [format, types] of Object.entries(sdkTypes)) {
    const calls = [call("good", "refund_order", { order_id: format, amount: 5 }), call("bad", "refund_order", {})];
    cases.push(
      [types.tools, await ledger.tools(format)],
      [types.output, (await ledger.get(`/v1/outputs/stock_panel?format=${format}`)).format],
      [types.items, await itemsOf(format, formats[format].calling(calls), 2)],
    );
  }
  const custom = { type: "custom_tool_call", call_id: "c", name: "lookup_stock", input: "SKU-17" };
  const customItems = await itemsOf("openai-responses", { status: "completed", output: [custom] }, 1);
  cases.push([sdkTypes["openai-responses"].items, customItems]);

  // A type that had resolved to `any` would accept everything, so each must also refuse a stray member.
  const spoil = (value) => (Array.isArray(value) ? value.map(spoil) : { ...value, stray: 1 });
  const found = complaints([...cases, ...cases.map(([type, value]) => [type, spoil(value)])]);
  for (const [i, [type]] of cases.entries()) {
    await t.test(type, () => {
      assert.deepEqual(found[i], []);
      assert.match(found[cases.length + i].join(), /stray/);
    });
  }
});
