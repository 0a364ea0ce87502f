"""For LangChain and LangGraph: `ToolNode([as_tool(refund_order)])`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, ToolException

from .answers import Answer
from .context import Context
from .frameworks import answer_for_model, await_answer_for_model
from .tools import LedgerTool

# LangChain gives `run` the call's id and config. `_run` can have them only under names that an argument may need.
_call: ContextVar[tuple[str | None, Context | None]] = ContextVar("opledger.langchain")


@contextmanager
def _noting(call_id: str | None, context: Context | None) -> Iterator[None]:
    token = _call.set((call_id, context))
    try:
        yield
    finally:
        _call.reset(token)


def _configured_context(config: RunnableConfig) -> Context | None:
    context: Context | None = config.get("configurable", {}).get("opledger")
    return context


def as_tool(tool: LedgerTool, *, context: Callable[[RunnableConfig], Context | None] = _configured_context) -> BaseTool:
    """`context` reads the ledger's context from the run's config; by default it is `configurable["opledger"]`."""
    definition = tool.definition("openai-chat")["function"]

    class Adapter(BaseTool):
        def run(self, *args: Any, **kwargs: Any) -> Any:
            with _noting(kwargs.get("tool_call_id"), context(ensure_config(kwargs.get("config")))):
                return super().run(*args, **kwargs)

        async def arun(self, *args: Any, **kwargs: Any) -> Any:
            with _noting(kwargs.get("tool_call_id"), context(ensure_config(kwargs.get("config")))):
                return await super().arun(*args, **kwargs)

        def _run(self, /, **arguments: Any) -> str:
            return _content(answer_for_model(tool, arguments, *_call.get()))

        async def _arun(self, /, **arguments: Any) -> str:
            return _content(await await_answer_for_model(tool, arguments, *_call.get()))

    return Adapter(
        name=definition["name"],
        description=definition.get("description") or "",
        args_schema=definition["parameters"],
        handle_tool_error=True,
    )


def _content(answer: Answer) -> str:
    # `handle_tool_error` makes this a message with the status "error". A doubt must not look like one.
    if answer.status in ("refused", "failed", "denied"):
        raise ToolException(str(answer))
    return str(answer)
