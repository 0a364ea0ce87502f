"""For the OpenAI Agents SDK: `protect(tools)` for its tools, and `as_tool(refund_order)` for the ledger's."""

import copy
import json
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from agents import Agent, FunctionTool, ModelBehaviorError, ToolApprovalItem
from agents.tool import FunctionToolResult, ToolOutputFileContent, ToolOutputImage, ToolOutputText
from agents.tool_context import ToolContext
from typing_extensions import Unpack

from . import exact_json
from .answers import Json
from .context import Context
from .errors import LedgerError
from .frameworks import await_answer_for_model, with_text_block
from .op import Report
from .protection import Adapter, Call, Guard, Message, ProtectOptions, ToolInfo
from .protection.adapter import Tools, behind_ledger
from .tools import LedgerTool

_SDK_ERROR = "An error occurred while running the tool. Please try again. Error: "


def protect(tools: Tools, **options: Unpack[ProtectOptions]) -> Tools:
    """Puts an agent's function tools behind the ledger. A `context` function is given the call's `ToolContext`."""
    return _OpenAIAgents().protect(tools, **options)


def approval_of(interruption: ToolApprovalItem) -> Json | None:
    """The `operation_id`, `tool` and `message` of a write that awaits approval. None for the SDK's own approvals."""
    raw = interruption.raw_item
    approval: Json | None = raw.get("opledger") if isinstance(raw, dict) else getattr(raw, "opledger", None)
    return approval


def as_tool(
    tool: LedgerTool, *, context: Callable[[ToolContext[Any]], Context] | None = None, **settings: Any
) -> FunctionTool:
    """`context` reads the ledger's context from the run's. `settings`, such as `is_enabled`, go to `FunctionTool`."""
    definition = tool.definition("openai-chat")["function"]

    async def invoke(run: ToolContext[Any], arguments: str) -> str:
        return str(await await_answer_for_model(tool, arguments, run.tool_call_id, context(run) if context else None))

    made = FunctionTool(
        name=definition["name"],
        description=definition.get("description") or "",
        params_json_schema=definition["parameters"],
        on_invoke_tool=invoke,
        strict_json_schema=bool(definition["strict"]),
        **settings,
    )
    return behind_ledger(made)


class _OpenAIAgents(Adapter[Any]):
    thread_setting = "the run a RunConfig(group_id=...)"

    def describe(self, tool: Any) -> ToolInfo | None:
        # An agent that serves as a tool is called again to resume it. Protect that agent's own tools.
        if not isinstance(tool, FunctionTool) or tool._is_agent_tool:
            return None
        return ToolInfo(tool.name, tool.params_json_schema)

    def wrap(self, tool: FunctionTool, guard: Guard) -> FunctionTool:
        protected = copy.copy(tool)
        # The SDK's invoker turns an exception into text, so the guard goes inside it. The copy has its own invoker.
        is_sdk_made = type(tool.on_invoke_tool).__module__.startswith("agents.")
        holder, place = (
            (protected.on_invoke_tool, "_invoke_tool_impl") if is_sdk_made else (protected, "on_invoke_tool")
        )
        if not hasattr(holder, place) or holder is tool.on_invoke_tool:
            raise LedgerError("This version of the OpenAI Agents SDK hides a tool's exceptions from `protect`.")
        invoke: Callable[[ToolContext[Any], str], Awaitable[Any]] = getattr(holder, place)

        async def guarded(run: ToolContext[Any], text: str) -> Any:
            arguments = _arguments_in(text)
            if arguments is None and is_sdk_made:
                return await invoke(run, text)  # It refuses this, in its own words.
            thread = run.run_config.group_id if run.run_config else None
            given = {"input": text} if arguments is None else arguments
            call = Call(given, run.tool_call_id, thread, list(_history_in(run.turn_input)), run, _ends_turn(run))
            _end_pause(protected, run)
            result = await guard.arun(call, lambda own: invoke(run, text if own is given else exact_json.dumps(own)))
            if result.approval and isinstance(run.agent, Agent) and run.tool_call is not None:
                raw = run.tool_call.model_copy(update={"opledger": result.approval})
                return _pause(protected, run, ToolApprovalItem(run.agent, raw, tool_name=tool.name), result.value)
            return result.value

        setattr(holder, place, guarded)
        return protected

    def is_refusal(self, tool: ToolInfo, error: BaseException) -> bool:
        return isinstance(error, ModelBehaviorError) and str(error).startswith(
            f"Invalid JSON input for tool {tool.name}:"
        )

    def stored(self, tool: ToolInfo, value: Any) -> object:
        # The application's own wrapper stands between the guard and the SDK's invoker.
        if isinstance(value, str) and value.startswith(_SDK_ERROR):
            return Report("unknown", message=value.removeprefix(_SDK_ERROR))
        return [value] if isinstance(value, ToolOutputText | ToolOutputImage | ToolOutputFileContent) else value

    def replayed(self, stored: Any, note: str) -> object:
        return with_text_block(stored, note) or super().replayed(stored, note)


@dataclass
class _Pause(FunctionToolResult):
    """The runner takes it for its own result of a call that awaits approval. Hooks and guardrails see the answer."""

    def __str__(self) -> str:
        return str(self.output)


def _pause(tool: FunctionTool, run: ToolContext[Any], item: ToolApprovalItem, answer: str) -> _Pause:
    """Not by `needs_approval`, which is given no thread, comes before the guardrails, and is not asked on a resume."""
    # So that a resume reaches the ledger, whose decision counts. Only `always` outweighs a `reject`, but it would also
    # pass later calls, if the tool asks for approvals of its own.
    run.approve_tool(item, always_approve=tool.needs_approval is False)
    return _Pause(tool=tool, output=answer, run_item=item)


def _end_pause(tool: FunctionTool, run: ToolContext[Any]) -> None:
    """Takes `always` back, since the SDK would apply it to another agent's tool of this name."""
    if tool.needs_approval is False and (record := run._approvals.get(tool.name)) and record.approved is True:
        record.approved = []


def _ends_turn(run: ToolContext[Any]) -> bool:
    behavior = getattr(run.agent, "tool_use_behavior", "run_llm_again")
    if isinstance(behavior, dict):
        return run.tool_name in behavior["stop_at_tool_names"]
    return behavior != "run_llm_again"


def _arguments_in(text: str) -> Json | None:
    try:
        arguments = exact_json.loads(text or "{}") or {}
    except json.JSONDecodeError:
        return None
    return arguments if isinstance(arguments, dict) else None


def _history_in(items: list[Any]) -> Iterator[Message]:
    for item in items:
        kind = item.get("type") if isinstance(item, Mapping) else "unknown"
        if kind == "function_call":
            yield Message("call", id=item.get("call_id"), tool=item["name"], arguments=_arguments_in(item["arguments"]))
        elif kind == "function_call_output":
            yield Message("result", str(item.get("output")), item.get("call_id"))
        elif kind in (None, "message") and item.get("role") in ("user", "assistant"):
            # With sorted keys, since a session or a saved state may give them in another order.
            yield Message(item["role"], json.dumps(item.get("content"), sort_keys=True, default=str))
