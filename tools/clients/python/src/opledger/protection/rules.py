"""The options of `protect`, and the declaration that they make for one tool."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict, cast

from .. import exact_json
from ..answers import Json
from ..context import Context
from ..definition import Definition
from ..ledger import Ledger
from ..options import ToolOptions, WriteOptions, exception_classes
from .schemas import defaults_in, reduced

_STEPS = ("lookup", "poll", "facts")
_USES_ACTOR = re.compile(r'context\.actor|"per":"actor"')


class Rule(WriteOptions, total=False):
    """What is known of one tool: the options of `Ledger.tool`, and these."""

    fails_if: Callable[[Any], object]
    lookup: Callable[..., Any]
    poll: Callable[..., Any]
    facts: Callable[..., Any]


class ProtectOptions(TypedDict, total=False):
    ledger: Ledger | None
    """By default one `Ledger()`, which all calls of `protect` share."""
    rules: Mapping[str, Rule] | None
    """By the tool's name."""
    context: Context | Callable[[Any], Context | None] | None
    """The ledger's context, or a function that reads it from the framework's object for the run."""
    fails_on: type[Exception] | Sequence[type[Exception]]
    """Exceptions which mean that nothing was done. A rule's own are added."""
    fails_if: Callable[[Any], object] | None
    """Whether a returned value means that nothing was done. A rule's own takes its place."""
    watch: bool | None
    """Run every call, and only record what protection would have done. A rule's own takes its place."""


def _never_called(**_: Any) -> None:
    raise AssertionError("Each call of a protected tool brings its own function.")


class ProtectedDefinition(Definition):
    has_function = False

    def __init__(self, name: str, schema: Mapping[str, Any], rule: Rule, options: ProtectOptions) -> None:
        keys: Json = {key: value for key, value in rule.items() if key not in (*_STEPS, "fails_if")}
        keys = {"name": re.sub(r"[^\w.:-]", "_", name, flags=re.ASCII), **keys, "needs_caller": True}
        if keys.get("watch") is None:
            keys["watch"] = options.get("watch")
        super().__init__(_never_called, cast(ToolOptions, keys))
        self.fails_on += exception_classes(options.get("fails_on", ()), "fails_on")
        self.fails_if = rule.get("fails_if") or options.get("fails_if")
        if self.fails_if is not None and not callable(self.fails_if):
            raise TypeError("fails_if must be a function of the returned value.")
        self._framework_name = name
        self.schema = reduced(schema)
        self.defaults = defaults_in(self.schema)
        self.ignored = rule.get("ignore") or ()
        self.needs_real_actor = bool(_USES_ACTOR.search(exact_json.dumps(self._keys)))
        for step in _STEPS:
            if (function := rule.get(step)) is not None:
                self.add_step(step, cast(Callable[..., Any], function))

    def is_named(self, name: str) -> bool:
        return name in (self.name, self._framework_name)

    def takes(self, name: str) -> bool:
        return name in self.schema.get("properties", [name])

    def values_of(self, arguments: Json) -> Json:
        values: Json = exact_json.with_floats({**self.defaults, **arguments})
        return values

    def terms(self) -> Json:
        return {**dict.fromkeys(self.steps, "caller"), **self._keys}

    def declaration(self) -> Json:
        # The framework validates, in its own words to the model.
        return {"parameters": self.schema, "validate": False, **self.terms()}
