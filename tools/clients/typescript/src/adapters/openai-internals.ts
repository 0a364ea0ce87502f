// What `protect` has to know of a tool that the Agents SDK's `tool()` has made, and that the SDK does not tell.

import { promiseHooks } from "node:v8";
import type { FunctionTool, RunContext } from "@openai/agents";
import { describeError, isOfClass } from "../errors.js";
import type { Reading } from "../protect/guard.js";
import { copyWith, symbolOf } from "./shared.js";

type Details = Parameters<FunctionTool["invoke"]>[2];

const defaultErrorText = "An error occurred while running the tool.";
let loaded: typeof import("@openai/agents-core/utils/internal") | undefined;
const internals = import("@openai/agents-core/utils/internal").then(
  (module) => (loaded = module),
  () => undefined,
);

/** Whether the tool's `needsApproval` is a function of the application's. */
export const hasOwnPolicy = (tool: FunctionTool): boolean =>
  loaded?.hasDynamicFunctionToolApprovalPolicy(tool) ?? false;

/** Undefined for a tool that was made by hand, or by another copy of the SDK. */
export async function parsedInput(
  tool: FunctionTool,
  input: string,
): Promise<{ success: boolean; value?: unknown } | undefined> {
  return (await internals)?.prepareFunctionToolInput(tool, input)?.result;
}

/**
 * `tool()` catches what its function throws and returns a text, which would pass for a success. It keeps the function
 * in a closure, so that cannot be wrapped. But just before it calls the function it tells `details` of the parsed
 * input, and the newest promise is then the one that the function's error will reject. So that promise is watched.
 */
export function invokeWatched(tool: FunctionTool, run: RunContext, details: Details) {
  const key = details && symbolOf(details, "openai.agents.functionToolParsedInputCallback");
  let hasBegun = false;
  let isInvalid = false;
  let caught: { thrown: unknown } | undefined;

  async function invoke(input: string): Promise<unknown> {
    if (!key) return tool.invoke(run, input, details);
    let newest: Promise<unknown> | undefined;
    const stop = promiseHooks.onInit((promise) => void (newest = promise)) as () => void;
    const onParsed = (parsed: unknown): void => {
      stop();
      hasBegun = true;
      void newest?.catch((thrown: unknown) => (caught = { thrown }));
      (Reflect.get(details, key) as (parsed: unknown) => void)(parsed);
    };
    try {
      return await tool.invoke(run, input, copyWith(details, { [key]: onParsed }));
    } finally {
      stop();
      isInvalid = !hasBegun && (await parsedInput(tool, input).catch(() => undefined))?.success === false;
    }
  }

  function readValue(value: unknown): Reading | undefined {
    if (isInvalid) return { refused: "The arguments are not valid." };
    const isErrorText = typeof value === "string" && value.startsWith(defaultErrorText);
    return caught ?? (isErrorText ? { thrown: new Error(value) } : undefined);
  }

  function readError(error: unknown): Reading | undefined {
    return !hasBegun && isOfClass(error, ["InvalidToolInputError"]) ? { refused: describeError(error) } : caught;
  }

  return { invoke, readValue, readError };
}
