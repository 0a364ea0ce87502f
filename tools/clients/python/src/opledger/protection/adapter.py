"""What a framework's adapter provides, and how its tools are sorted into reads and writes."""

import abc
import contextlib
import difflib
import functools
import json
import threading
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from typing_extensions import Unpack

from ..client import Client
from ..context import Context, current_context
from ..errors import LedgerError
from ..foreign import is_interrupt
from ..ledger import Ledger
from ..options import check_names
from ..transport import NoServer, Transport
from .guard import Guard
from .notices import say_once
from .rules import ProtectedDefinition, ProtectOptions, Rule

T = TypeVar("T")
Tools = TypeVar("Tools", bound=Iterable[Any])

_default_ledger: Ledger | None = None
_default_ledger_lock = threading.Lock()
_serverless: dict[str, Client] = {}
"""By what is wrong with the default ledger's settings."""
# By `id`, since tools are seldom hashable. Protecting a list twice must not wrap its writes again, nor its reads.
_protected: "weakref.WeakValueDictionary[int, Any]" = weakref.WeakValueDictionary()
_reads: "weakref.WeakValueDictionary[int, Any]" = weakref.WeakValueDictionary()


@dataclass(frozen=True)
class ToolInfo:
    name: str
    schema: Mapping[str, Any] | None = None
    """The JSON Schema of the model's arguments."""
    is_read: bool = False
    """The framework's own hint. A rule's `read_only` overrides it."""


class Adapter(abc.ABC, Generic[T]):
    """Fits `protect` to a framework whose tools are `T`s. Only `describe` and `wrap` are required."""

    thread_setting = "the framework's thread id"
    """How a user gives a run its thread, for the warning when there is none."""

    @abc.abstractmethod
    def describe(self, tool: T) -> ToolInfo | None:
        """None for what is not a function tool. That passes through."""

    @abc.abstractmethod
    def wrap(self, tool: T, guard: Guard) -> T:
        """A copy of `tool` whose function is called through `guard.run` or `guard.arun`."""

    def context_in(self, run: Any) -> Context | None:
        """The ledger's context, if the framework has a usual place for it in `Call.run`."""
        return None

    def is_interrupt(self, error: BaseException) -> bool:
        """Whether the framework raised it to pause the tool, and will call that again."""
        return is_interrupt(error)

    def is_refusal(self, tool: ToolInfo, error: BaseException) -> bool:
        """Whether it is the framework's own way to tell the model that nothing was done."""
        return False

    def stored(self, tool: ToolInfo, value: Any) -> object:
        """What to keep of a returned value, or a `Report` if the value is the framework's way to mark an error."""
        return value

    def replayed(self, stored: Any, note: str) -> object:
        """A stored value in its own shape, with the ledger's note."""
        if isinstance(stored, dict):
            return {**stored, "opledger_note": note}
        if stored is None:
            return note
        return f"{stored if isinstance(stored, str) else json.dumps(stored, ensure_ascii=False)}\n\n[{note}]"

    def protect(self, tools: Tools, **options: Unpack[ProtectOptions]) -> Tools:
        """The same kind of collection, with a protected copy of each write. An iterator gives a list."""
        if isinstance(tools, str) or not isinstance(tools, Iterable) or hasattr(tools, "name"):
            raise TypeError("protect takes a collection of tools, as in protect([refund]).")
        protection = Protection(self, options)
        if isinstance(tools, Mapping):
            return cast(Tools, dict(zip(tools, protection.of_all(tools.values()), strict=True)))
        protected = protection.of_all(tools)
        kind: Any = type(tools) if type(tools) in (tuple, set, frozenset) else list
        return cast(Tools, kind(protected))


class Protection(Generic[T]):
    """One set of options, for an adapter that meets its tools later, as middleware does."""

    def __init__(self, adapter: Adapter[T], options: ProtectOptions) -> None:
        check_names(options, ProtectOptions)
        self._rules = dict(options.get("rules") or {})
        for rule in self._rules.values():
            if "each" in rule:
                raise TypeError("A protected tool is given its list whole. For `each`, use ledger.tool.")
            check_names(rule, Rule)
        if not callable(context := options.get("context")):
            current_context(context)
        self._adapter = adapter
        self._options = options
        self._watched: set[str] = set()

    def of_all(self, tools: Iterable[T]) -> list[T]:
        """Checks that each rule has its tool, and says which tools are taken for writes."""
        described = [(tool, self._adapter.describe(tool)) for tool in tools]
        names = [info.name for _, info in described if info]
        for name in self._rules:
            if name not in names:
                nearest = difflib.get_close_matches(name, names, n=1, cutoff=0)
                hint = f" The nearest is {nearest[0]!r}." if nearest else ""
                raise ValueError(f"There is a rule for {name!r}, but no such function tool.{hint}")
        protected = [self._of(tool, info) for tool, info in described]
        writes = [info.name for (tool, info), new in zip(described, protected, strict=True) if info and new is not tool]
        if watched := [name for name in writes if name in self._watched]:
            say_once(
                "opledger ONLY WATCHES these tools, and does not protect them: %s. Every call runs, duplicates too, "
                "and `opledger report` shows what protection would have done.",
                ", ".join(watched),
            )
        if writes := [name for name in writes if name not in self._watched]:
            say_once(
                "opledger takes these tools for writes, so an equal call is answered from the record: %s. Mark a read "
                'with rules={NAME: {"read_only": True}}.',
                ", ".join(writes),
            )
        return protected

    def of(self, tool: T) -> T:
        return self._of(tool, self._adapter.describe(tool))

    def _of(self, tool: T, info: ToolInfo | None) -> T:
        if info is None:
            return tool
        rule = self._rules.get(info.name, {})
        if id(tool) in _protected:
            if rule:
                say_once("%s is behind the ledger already, so its first rules hold, and not these.", info.name)
            return tool
        if rule.get("read_only", info.is_read or (id(tool) in _reads and not rule)):
            return _noted(tool, _reads)
        definition = ProtectedDefinition(info.name, info.schema or {}, rule, self._options)
        ledger = self._options.get("ledger")
        client = ledger._client if ledger else _shared_client(bool(definition.watch))
        earlier = client.definition_of(definition.name)
        if isinstance(earlier, ProtectedDefinition) and earlier.terms() != definition.terms():
            say_once(
                "Two tools are named %s and have different rules. The later rules hold for both. To keep them apart, "
                "give one a `name` in its rule.",
                definition.name,
            )
        # An application may make its tools anew for each request. Equal ones need not be declared again.
        if earlier is None or len(definition.steps) > 1 or earlier.declaration() != definition.declaration():
            client.define(definition)
        if client.worker.is_watched(definition.name):
            self._watched.add(info.name)
            client.worker.said_watched.add(definition.name)
        guard = Guard(self._adapter, info, definition, client, self._options.get("context"))
        return behind_ledger(self._adapter.wrap(tool, guard))


def behind_ledger(tool: T) -> T:
    """Marks a tool for `protect` to leave as it is."""
    return _noted(tool, _protected)


def _noted(tool: T, among: "weakref.WeakValueDictionary[int, Any]") -> T:
    with contextlib.suppress(TypeError):  # A dict or a tuple has no weak references.
        among[id(tool)] = tool
    return tool


class _UnattachedLedger(Ledger):
    _attaches = False


def _shared_client(is_watched: bool) -> Client:
    """For a tool that is only watched, it neither waits for the server nor fails."""
    global _default_ledger
    with _default_ledger_lock:
        try:
            if _default_ledger is None:
                _default_ledger = _UnattachedLedger() if is_watched else Ledger()
        except (ValueError, OSError, LedgerError) as error:
            if not is_watched:
                raise
            if str(error) not in _serverless:
                absent = functools.partial(Transport, NoServer(error), 0)
                _serverless[str(error)] = Client(absent, autostart=False)
            return _serverless[str(error)]
        return _default_ledger._client
