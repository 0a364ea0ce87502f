"""Who is asking: the tenant, actor and request that go with each call."""

import contextvars
import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ParamSpec, TypedDict, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


class Context(TypedDict, total=False):
    """It comes from the application, never from a model's arguments."""

    tenant: str | None
    actor: str | None
    request: str | None
    labels: Mapping[str, str] | None
    allow: Mapping[str, Any] | None


_current: contextvars.ContextVar[Context | None] = contextvars.ContextVar("opledger.context", default=None)


def current_context(overrides: Context | None = None) -> Context:
    """The surrounding context, with `overrides` on top. Labels add up, and None overrides nothing."""
    outer = _current.get() or {}
    given: Any = {name: value for name, value in (overrides or {}).items() if value is not None}
    if unknown := given.keys() - Context.__annotations__.keys():
        raise TypeError(f"A context has no {min(unknown)!r}. It has {', '.join(Context.__annotations__)}.")
    if "labels" in given:
        given["labels"] = {**(outer.get("labels") or {}), **given["labels"]}
    merged = outer.copy()
    merged.update(given)
    return merged


@contextmanager
def use_context(overrides: Context | None) -> Iterator[None]:
    token = _current.set(current_context(overrides))
    try:
        yield
    finally:
        _current.reset(token)


def carry_context(function: Callable[P, R]) -> Callable[P, R]:
    """Binds `function` to the present context, for a thread or a pool. Python starts threads with none."""
    captured = contextvars.copy_context()

    @functools.wraps(function)
    def carried(*args: P.args, **kwargs: P.kwargs) -> R:
        return captured.copy().run(function, *args, **kwargs)

    return carried
