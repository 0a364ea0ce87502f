"""Recognises other packages' objects by package and class name, since none of those packages is a dependency."""

import typing
from collections.abc import Set
from typing import Any

_INTERRUPTS = {("langgraph", "GraphBubbleUp")}
_SUSPENSIONS = _INTERRUPTS | {("temporalio", "CancelledError")}
_TOOLS = {("langchain_core", "BaseTool"), ("agents", "FunctionTool")}
_INJECTED = {
    ("agents", "RunContextWrapper"),
    ("langchain_core", "BaseCallbackManager"),
    ("langchain_core", "BaseRunManager"),
    ("langchain_core", "InjectedToolArg"),
    ("langchain_core", "RunnableConfig"),
    ("langgraph", "Runtime"),
    ("langgraph", "ToolRuntime"),
    ("pydantic_ai", "RunContext"),
}
_USE_PROTECT = "Make it a tool of its framework, and give that to `protect`, as in opledger.langchain.protect(tools)."


def is_interrupt(error: BaseException) -> bool:
    """Whether a framework raised it to pause a tool, which it will call again."""
    return _is_error_among(error, _INTERRUPTS)


def is_suspension(error: BaseException) -> bool:
    """Whether it stops a run that may go on later."""
    return _is_error_among(error, _SUSPENSIONS)


def check_is_plain(function: object) -> None:
    if _is_among(function, _TOOLS):
        raise TypeError(
            f"{getattr(function, 'name', 'This')} is a framework's tool, and ledger.tool wraps plain functions. "
            "Give it to `protect`, from opledger.langchain or opledger.openai_agents."
        )


def check_is_not_injected(function: str, parameter: str, hint: Any) -> None:
    if is_injected(hint):
        raise TypeError(
            f"{function}: a framework would inject `{parameter}`, but here the model would choose it. {_USE_PROTECT}"
        )


def is_injected(hint: Any) -> bool:
    """For a type, anything in it, or a value."""
    return _is_among(typing.get_origin(hint) or hint, _INJECTED) or any(map(is_injected, typing.get_args(hint)))


def _is_error_among(error: BaseException, kinds: Set[tuple[str, str]]) -> bool:
    # A task group wraps what its tasks raise.
    if any(kind.__name__ == "BaseExceptionGroup" for kind in type(error).__mro__):
        return all(_is_error_among(member, kinds) for member in getattr(error, "exceptions", ()))
    return _is_among(error, kinds)


def _is_among(value: object, kinds: Set[tuple[str, str]]) -> bool:
    classes = (value if isinstance(value, type) else type(value)).__mro__
    return any((each.__module__.partition(".")[0], each.__name__) in kinds for each in classes)
