"""A tool that this process defines: its functions, and what is declared about it."""

import inspect
from collections.abc import Callable
from typing import Any

from .answers import Json
from .durations import seconds
from .foreign import check_is_plain
from .options import ToolOptions, check_names, declared_keys, exception_classes
from .parameters import Function, Parameters

_USUAL_TIMEOUT_SECONDS = 20


class Definition:
    has_function = True
    """False if each call brings its own."""

    def __init__(self, function: Callable[..., Any], options: ToolOptions) -> None:
        check_names(options, ToolOptions)
        check_is_plain(function)
        if not callable(function):
            raise TypeError("ledger.tool wraps a function. Give its options by name, as in name='refund'.")
        send = Function(function)
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(f"{send.name} is a generator, so calling it would do nothing.")
        if "name" not in options and not hasattr(function, "__name__"):
            raise TypeError("This function has no name of its own. Give one, as in name='refund'.")
        self.name = options.get("name", send.name)
        formerly = options.get("formerly") or ()
        self.former_names = (formerly,) if isinstance(formerly, str) else tuple(formerly)
        self.parameters = Parameters(send, options.get("each"))
        self.fails_on = exception_classes(options.get("fails_on", ()), "fails_on")
        self.is_read_only = options.get("read_only", False)
        self.watch = options.get("watch")
        if not isinstance(self.watch, bool | None):
            raise TypeError("watch must be True or False.")
        self.each = options.get("each")
        self.outcome = options.get("outcome") or {}
        self.steps = {"send": send}
        self._keys = declared_keys(options)
        undo = self._keys.get("undo")
        self.undo_tool: str | None = undo.get("tool") if isinstance(undo, dict) else None

    @property
    def timeout(self) -> float:
        try:
            return seconds(self._keys["timeout"])
        except (KeyError, ValueError):
            return _USUAL_TIMEOUT_SECONDS

    def is_named(self, name: str) -> bool:
        return name == self.name

    def add_step(self, step: str, function: Callable[..., Any]) -> None:
        added = Function(function)
        for name, parameter in added.named.items():
            if not self.takes(name) and parameter.default is parameter.empty:
                raise TypeError(f"{added.name} wants `{name}`, which is not a parameter of {self.name}.")
        self.steps = {**self.steps, step: added}

    def takes(self, name: str) -> bool:
        return name in self.steps["send"].named or self.steps["send"].takes_rest

    def values_of(self, arguments: Json) -> Json:
        return self.parameters.values_of(arguments)

    def declaration(self) -> Json:
        described = {"description": self.parameters.description} if self.parameters.description else {}
        return {**described, "parameters": self.parameters.schema, **dict.fromkeys(self.steps, "caller"), **self._keys}
