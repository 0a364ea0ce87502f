"""For the OpenAI Agents SDK: `Agent(tools=[as_tool(refund_order)])`."""

from collections.abc import Callable
from typing import Any

from agents import FunctionTool
from agents.tool_context import ToolContext

from .context import Context
from .frameworks import await_answer_for_model
from .tools import LedgerTool


def as_tool(
    tool: LedgerTool, *, context: Callable[[ToolContext[Any]], Context] | None = None, **settings: Any
) -> FunctionTool:
    """`context` reads the ledger's context from the run's. `settings`, such as `is_enabled`, go to `FunctionTool`."""
    definition = tool.definition("openai-chat")["function"]

    async def invoke(run: ToolContext[Any], arguments: str) -> str:
        return str(await await_answer_for_model(tool, arguments, run.tool_call_id, context(run) if context else None))

    return FunctionTool(
        name=definition["name"],
        description=definition.get("description") or "",
        params_json_schema=definition["parameters"],
        on_invoke_tool=invoke,
        strict_json_schema=bool(definition["strict"]),
        **settings,
    )
