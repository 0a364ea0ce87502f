"""For LangChain and LangGraph: `protect(tools)` for their tools, and `as_tool(refund_order)` for the ledger's."""

import copy
import functools
import inspect
import types
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from langchain_core.messages import ToolMessage
from langchain_core.messages.tool import ToolOutputMixin
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, StructuredTool, Tool, ToolException
from langchain_core.tools import tool as tool_from
from langchain_core.utils.function_calling import convert_to_openai_tool
from typing_extensions import Unpack

from .answers import Answer
from .context import Context
from .foreign import is_injected
from .frameworks import answer_for_model, await_answer_for_model, with_text_block
from .langgraph_task import GraphTask
from .op import Report
from .protection import Adapter, Call, Guard, Protection, ProtectOptions, Result, ToolInfo
from .protection.adapter import Tools, behind_ledger
from .protection.notices import say_once
from .tools import LedgerTool

if TYPE_CHECKING:
    from langchain.agents.middleware import AgentMiddleware

B = TypeVar("B", bound=BaseTool)

_ARTIFACT = "langchain_artifact"


def protect(tools: Tools, **options: Unpack[ProtectOptions]) -> Tools:
    """Puts an agent's tools behind the ledger, for `ToolNode` or `create_agent`. `context` gets the run's config."""
    return _LangChain().protect(tools, **options)


def protect_middleware(**options: Unpack[ProtectOptions]) -> "AgentMiddleware[Any, Any]":
    """As `protect`, for all the tools of `create_agent`, including those that other middleware adds."""
    from .langchain_middleware import ProtectMiddleware

    return ProtectMiddleware(Protection(_LangChain(), options))


@dataclass(frozen=True)
class _Invocation:
    given: str | dict[str, Any]
    call_id: str | None
    config: RunnableConfig


# LangChain gives `run` the call's id and config. `_run` can have them only under names that an argument may need.
_invocation: ContextVar[_Invocation] = ContextVar("opledger.langchain")


@contextmanager
def _noting(given: str | dict[str, Any], settings: Mapping[str, Any]) -> Iterator[None]:
    # A copy, since LangChain adds the call's id to it.
    noted = _Invocation(copy.copy(given), settings.get("tool_call_id"), ensure_config(settings.get("config")))
    token = _invocation.set(noted)
    try:
        yield
    finally:
        _invocation.reset(token)


def _noting_class(base: type[B], methods: Mapping[str, Any]) -> type[B]:
    def run(self: B, tool_input: Any, *args: Any, **settings: Any) -> Any:
        with _noting(tool_input, settings):
            return base.run(self, tool_input, *args, **settings)

    async def arun(self: B, tool_input: Any, *args: Any, **settings: Any) -> Any:
        with _noting(tool_input, settings):
            return await base.arun(self, tool_input, *args, **settings)

    members = {"__module__": __name__, "run": run, "arun": arun, **methods}
    return types.new_class(base.__name__, (base,), exec_body=lambda namespace: namespace.update(members))


def _configured_context(config: RunnableConfig) -> Context | None:
    context: Context | None = config.get("configurable", {}).get("opledger")
    return context


def as_tool(tool: LedgerTool, *, context: Callable[[RunnableConfig], Context | None] = _configured_context) -> BaseTool:
    """`context` reads the ledger's context from the run's config; by default it is `configurable["opledger"]`."""
    definition = tool.definition("openai-chat")["function"]

    def origin() -> tuple[str | None, Context | None]:
        return _invocation.get().call_id, context(_invocation.get().config)

    def run(self: BaseTool, /, **arguments: Any) -> str:
        return _content(answer_for_model(tool, arguments, *origin()))

    async def arun(self: BaseTool, /, **arguments: Any) -> str:
        return _content(await await_answer_for_model(tool, arguments, *origin()))

    made = _noting_class(BaseTool, {"_run": run, "_arun": arun})(  # type: ignore[type-abstract]
        name=definition["name"],
        description=definition.get("description") or "",
        args_schema=definition["parameters"],
        handle_tool_error=True,
    )
    return behind_ledger(made)


def _content(answer: Answer) -> str:
    # `handle_tool_error` makes this a message with the status "error". A doubt must not look like one.
    if answer.status in ("refused", "failed", "denied"):
        raise ToolException(str(answer))
    return str(answer)


@dataclass(frozen=True)
class _Info(ToolInfo):
    has_artifact: bool = False


class _LangChain(Adapter[Any]):
    thread_setting = 'the run a {"configurable": {"thread_id": ...}}'

    def describe(self, tool: Any) -> ToolInfo | None:
        if not isinstance(tool, BaseTool):
            return self.describe(tool_from(tool)) if callable(tool) and not inspect.isclass(tool) else None
        hints = tool.metadata or {}
        if "__handoff_destination" in hints:
            return None
        schema = convert_to_openai_tool(tool).get("function", {}).get("parameters")
        return _Info(tool.name, schema, hints.get("readOnlyHint") is True, _has_artifact(tool))

    def wrap(self, tool: Any, guard: Guard) -> BaseTool:
        """It steps in at `_run`: after LangChain has validated, and before it turns an exception into a message."""
        original: BaseTool = tool if isinstance(tool, BaseTool) else tool_from(tool)
        base = type(original)

        @functools.wraps(base._run)  # LangChain reads the signature, to know what to pass.
        def run(self: BaseTool, /, *args: Any, **kwargs: Any) -> Any:
            if isinstance(original, StructuredTool | Tool) and original.func is None:
                return original._run(*args, **kwargs)  # It refuses to run without a loop, and that is no doubt.
            step = _Step(original, args, kwargs)
            step.task.drop_resume_value()
            return step.shaped(guard.run(step.call, functools.partial(step.apply, original._run)))

        @functools.wraps(base._arun)
        async def arun(self: BaseTool, /, *args: Any, **kwargs: Any) -> Any:
            step = _Step(original, args, kwargs)
            await step.task.adrop_resume_value()
            return step.shaped(await guard.arun(step.call, functools.partial(step.apply, original._arun)))

        # The inherited `_arun` runs `_run` in a thread.
        methods: dict[str, Any] = {"_run": run} if base._arun is BaseTool._arun else {"_run": run, "_arun": arun}
        protected = copy.copy(original)
        object.__setattr__(protected, "__class__", _noting_class(base, methods))
        return protected

    def context_in(self, run: RunnableConfig) -> Context | None:
        return _configured_context(run)

    def is_refusal(self, tool: ToolInfo, error: BaseException) -> bool:
        return isinstance(error, ToolException)

    def stored(self, tool: ToolInfo, value: Any) -> object:
        content, artifact = value if isinstance(tool, _Info) and tool.has_artifact else (value, None)
        if isinstance(content, ToolOutputMixin) and hasattr(content, "goto"):
            content = _message_in(tool.name, content)
        if isinstance(content, ToolMessage):
            if content.status == "error":
                return Report("failed", message=str(content.text))
            artifact, content = content.artifact, content.content
        return content if artifact is None else {"content": content, _ARTIFACT: artifact}

    def replayed(self, stored: Any, note: str) -> object:
        if isinstance(stored, dict) and _ARTIFACT in stored:
            return self.replayed(stored.get("content"), note), stored[_ARTIFACT]
        return with_text_block(stored, note) or super().replayed(stored, note)


def _has_artifact(tool: BaseTool) -> bool:
    return tool.response_format == "content_and_artifact"


def _message_in(tool: str, command: Any) -> ToolMessage | None:
    """A `Command` may hold the graph's state and injected values, so only what it tells the model is stored."""
    update = command.update if isinstance(command.update, Mapping) else {"messages": command.update}
    if command.goto or update.keys() - {"messages"}:
        say_once(
            "%s returns a Command. A replay gives its message, but not its `goto` or the rest of its update. If the "
            "tool only changes the graph's state, mark it `read_only`.",
            tool,
        )
    messages = update.get("messages")
    told = [each for each in (messages if isinstance(messages, list) else [messages]) if isinstance(each, ToolMessage)]
    return told[-1] if told else None


class _Step:
    """One call of a tool's `_run` or `_arun`."""

    def __init__(self, tool: BaseTool, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._tool, self._args, self._kwargs = tool, args, kwargs
        invocation = _invocation.get()
        given = invocation.given
        self._given = {next(iter(tool.args), "input"): given} if isinstance(given, str) else given
        # ToolNode also fills any parameter that is named `runtime`, which LangChain's own filter does not know.
        own = {name: value for name, value in tool._filter_injected_args(self._given).items() if not is_injected(value)}
        self.task = GraphTask(invocation.config)
        thread, history, is_resumed = self.task.thread, list(self.task.history()), self.task.is_resumed
        self.call = Call(own, invocation.call_id, thread, history, invocation.config, tool.return_direct, is_resumed)

    def apply(self, function: Callable[..., Any], arguments: Mapping[str, Any]) -> Any:
        if arguments is self.call.arguments:
            return function(*self._args, **self._kwargs)
        args, kwargs = self._tool._to_args_and_kwargs({**self._injected_in(self._given), **arguments}, self.call.id)
        return function(*args, **{**self._injected_in(self._kwargs), **kwargs})

    def shaped(self, result: Result) -> Any:
        if result.answer is None:
            return result.value
        if result.approval:
            self.task.pause(result.approval)
        content, artifact = result.value if isinstance(result.value, tuple) else (result.value, None)
        if self.call.id is not None and (result.is_error or (artifact is not None and not _has_artifact(self._tool))):
            marks = {"artifact": artifact, "status": "error" if result.is_error else "success"}
            content = ToolMessage(content, tool_call_id=self.call.id, name=self._tool.name, **marks)
        return (content, artifact) if _has_artifact(self._tool) else content

    def _injected_in(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if name not in self.call.arguments}
