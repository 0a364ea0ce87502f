"""Tools as the application holds them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Generic, Literal, ParamSpec, TypeAlias, TypeVar
from urllib.parse import quote, urlencode

from typing_extensions import Unpack

from .answers import Answer, Json
from .calls import PreparedCall
from .client import Client
from .context import current_context
from .definition import Definition
from .errors import LedgerError, Refused
from .exact_json import with_floats
from .loops import in_thread
from .options import CallOptions
from .sockets import Line

P = ParamSpec("P")
F = TypeVar("F", bound=Callable[..., Any])

Format: TypeAlias = Literal["openai-responses", "openai-chat", "anthropic", "gemini", "bedrock"]
Arguments: TypeAlias = Mapping[str, Any] | str | None


class LedgerTool:
    """Any tool of a ledger, whether the configuration or this process defines it."""

    def __init__(self, client: Client, name: str) -> None:
        self.name = name
        self._client = client

    def call(self, arguments: Arguments = None, **options: Unpack[CallOptions]) -> Answer:
        """`arguments` is a mapping, or a model's JSON text as it came."""
        return self._make(self._prepare(arguments, options))

    async def acall(self, arguments: Arguments = None, **options: Unpack[CallOptions]) -> Answer:
        """Cancelling it stops the wait, never the write: a function that has begun runs on, and is reported."""
        return await self._amake(self._prepare(arguments, options))

    def definition(self, format: Format) -> Json:
        """This tool as that model API wants it described."""
        definition: Json = definitions_of(self._client, format, [self.name])[0]
        return definition

    def _prepare(self, arguments: Arguments, options: CallOptions, is_direct: bool = False) -> PreparedCall:
        return self._client.calls.prepare(self.name, arguments, options, is_direct)

    def _make(self, call: PreparedCall) -> Answer:
        with self._client.loops.blocking():
            return call(Line(), None)

    async def _amake(self, call: PreparedCall) -> Answer:
        loop = self._client.loops.note_running()
        return await in_thread(lambda line: call(line, loop))

    def __repr__(self) -> str:
        return f"<opledger tool {self.name}>"


class _FunctionTool(LedgerTool):
    def __init__(self, client: Client, definition: Definition) -> None:
        super().__init__(client, definition.name)
        self._definition = definition
        send = definition.steps["send"]
        for attribute in ("__module__", "__name__", "__qualname__", "__doc__"):
            if hasattr(send.function, attribute):
                setattr(self, attribute, getattr(send.function, attribute))
        self.__signature__ = definition.parameters.signature
        client.define(definition)

    def lookup(self, function: F) -> F:
        """Names the function that lists this operation's effects at the provider, after an uncertain write."""
        return self._add_step("lookup", function)

    def poll(self, function: F) -> F:
        """Names the function that reads the state of a pending outcome, `op.outcome_id`."""
        return self._add_step("poll", function)

    def facts(self, function: F) -> F:
        """Names the function that reads the record which `require` and `${facts.…}` refer to. None is no record."""
        return self._add_step("facts", function)

    def _prepare(self, arguments: Arguments, options: CallOptions, is_direct: bool = False) -> PreparedCall:
        self._check_is_current()
        return super()._prepare(arguments, options, is_direct)

    def _check_is_current(self) -> None:
        # A notebook defines a tool again and again. But two functions with one name must not stand in for each other.
        if not self._client.is_current(self._definition):
            raise LedgerError(f"A later function has replaced the tool {self.name}. Give each its own `name`.")

    def _add_step(self, step: str, function: F) -> F:
        self._check_is_current()
        self._definition.add_step(step, function)
        self._client.define(self._definition)
        return function

    def _by_name(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Json:
        self.__signature__.bind(*args, **kwargs)
        return {**dict(zip(self.__signature__.parameters, args, strict=False)), **kwargs}


class Tool(_FunctionTool, Generic[P]):
    """A plain function behind the ledger. Call it as before, less `op`."""

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> Answer:
        return self._make(self._prepare(self._by_name(args, kwargs), {}, is_direct=True))


class AsyncTool(_FunctionTool, Generic[P]):
    """An `async` function behind the ledger. Await it as before, less `op`."""

    async def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> Answer:
        return await self._amake(self._prepare(self._by_name(args, kwargs), {}, is_direct=True))


def definitions_of(client: Client, format: Format, names: Iterable[str] | None) -> list[Any]:
    client.worker.start()
    query: dict[str, str] = {"format": format}
    if tenant := current_context().get("tenant"):
        query["tenant"] = tenant
    tools: list[Any] = with_floats(client.get(f"/v1/tools?{urlencode(query, quote_via=quote)}")["tools"])
    if names is None:
        return tools
    wanted, seen = {_plain(name): name for name in names}, set[str]()

    def choose(entries: list[Json], prefix: str) -> Iterator[Json]:
        for entry in entries:
            # Gemini lists all tools in one entry, and Responses groups dotted names.
            if group := next((key for key in ("functionDeclarations", "tools") if key in entry), None):
                if members := list(choose(entry[group], f"{entry['name']}." if "name" in entry else "")):
                    yield {**entry, group: members}
            elif (name := _plain(prefix + (entry.get("toolSpec") or entry.get("function") or entry)["name"])) in wanted:
                seen.add(name)
                yield entry

    chosen = list(choose(tools, ""))
    if absent := wanted.keys() - seen:
        raise Refused("unknown_tool", f"The ledger has no tool {wanted[min(absent)]}.")
    return chosen


def _plain(name: str) -> str:
    """As the ledger exports a name to APIs that allow neither mark."""
    return name.replace(".", "__").replace(":", "__")
