"""The entry point."""

# The overloads of `tool` must overlap, since a function that returns anything may return a coroutine.
# mypy: disable-error-code="overload-overlap"

import inspect
import os
import ssl
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Concatenate, ParamSpec, Protocol, overload
from urllib.parse import quote, urlencode

import pydantic
from typing_extensions import Self, Unpack

from . import exact_json
from .answers import Answer, Check, Json, Turn, UndoReport
from .client import Client
from .context import Context, current_context, use_context
from .definition import Definition
from .durations import Duration, seconds, spelled
from .errors import Unavailable
from .loops import in_thread
from .op import Op
from .options import CallOptions, OptionsBesideEach, ToolOptions
from .records import Records
from .runner import LONGEST_WAIT_SECONDS
from .servers import Address
from .sockets import Line
from .tools import Arguments, AsyncTool, Format, LedgerTool, Tool, definitions_of
from .transport import unless_refused
from .undoing import UndoCall, UndoOnError

P = ParamSpec("P")


class _Decorator(Protocol):
    @overload
    def __call__(self, function: Callable[Concatenate[Op, P], Coroutine[Any, Any, Any]], /) -> AsyncTool[P]: ...
    @overload
    def __call__(self, function: Callable[P, Coroutine[Any, Any, Any]], /) -> AsyncTool[P]: ...
    @overload
    def __call__(self, function: Callable[Concatenate[Op, P], object], /) -> Tool[P]: ...
    @overload
    def __call__(self, function: Callable[P, object], /) -> Tool[P]: ...


class _ListDecorator(Protocol):
    """Python's types cannot turn one parameter into a list, so with `each` only the ledger checks the arguments."""

    @overload
    def __call__(self, function: Callable[..., Coroutine[Any, Any, Any]], /) -> AsyncTool[...]: ...
    @overload
    def __call__(self, function: Callable[..., object], /) -> Tool[...]: ...


class Ledger(Records):
    """A connection to a ledger. One serves all of a process's threads and event loops.

    Args:
        url: A server's address; by default OPLEDGER_URL. With neither, a local server is started or joined.
        token: For that server; by default OPLEDGER_TOKEN. Defining tools takes the role `worker`.
        store: The local store's folder; by default the configuration's, or ./ledger-data.
        config: The local server's configuration; by default ./opledger.yaml, if there is one.
        tls: For an HTTPS server whose certificate the system does not trust.
        patience: How long to keep trying a ledger that is away, and how long `close` waits for running functions.
        autostart: Whether defining a tool starts its recovery. If not, its first call or `start` does.
    """

    _attaches = True

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        store: str | os.PathLike[str] | None = None,
        config: str | os.PathLike[str] | None = None,
        tls: ssl.SSLContext | None = None,
        patience: Duration = 10,
        autostart: bool = True,
    ) -> None:
        connect = Address(url, token, store, config, tls).connector(seconds(patience), self._attaches)
        super().__init__(Client(connect, autostart))

    @overload
    def tool(
        self, function: Callable[..., Coroutine[Any, Any, Any]], /, *, each: str, **options: Unpack[OptionsBesideEach]
    ) -> AsyncTool[...]: ...
    @overload
    def tool(
        self, function: Callable[..., object], /, *, each: str, **options: Unpack[OptionsBesideEach]
    ) -> Tool[...]: ...
    @overload
    def tool(self, /, *, each: str, **options: Unpack[OptionsBesideEach]) -> _ListDecorator: ...
    @overload
    def tool(
        self, function: Callable[Concatenate[Op, P], Coroutine[Any, Any, Any]], /, **options: Unpack[ToolOptions]
    ) -> AsyncTool[P]: ...
    @overload
    def tool(
        self, function: Callable[P, Coroutine[Any, Any, Any]], /, **options: Unpack[ToolOptions]
    ) -> AsyncTool[P]: ...
    @overload
    def tool(self, function: Callable[Concatenate[Op, P], object], /, **options: Unpack[ToolOptions]) -> Tool[P]: ...
    @overload
    def tool(self, function: Callable[P, object], /, **options: Unpack[ToolOptions]) -> Tool[P]: ...
    @overload
    def tool(self, /, **options: Unpack[ToolOptions]) -> _Decorator: ...
    def tool(self, function: Any = None, /, **options: Unpack[ToolOptions]) -> Any:
        """Puts a function behind the ledger, as `@ledger.tool`, `@ledger.tool(...)` or `ledger.tool(function, ...)`."""
        if function is None:
            return lambda function: self.tool(function, **options)
        kind = AsyncTool if inspect.iscoroutinefunction(function) else Tool
        return kind(self._client, Definition(function, options))

    def named(self, name: str) -> LedgerTool:
        """A tool that the configuration, or another process, defines."""
        return LedgerTool(self._client, name)

    def context(self, **context: Unpack[Context]) -> AbstractContextManager[None]:
        """For a `with` block: calls in it, and in asyncio tasks made in it, carry this context."""
        return use_context(context)

    def call(self, tool: str, arguments: Arguments = None, **options: Unpack[CallOptions]) -> Answer:
        return self.named(tool).call(arguments, **options)

    async def acall(self, tool: str, arguments: Arguments = None, **options: Unpack[CallOptions]) -> Answer:
        return await self.named(tool).acall(arguments, **options)

    def undo(
        self,
        *,
        request: str | None = None,
        operation_id: str | None = None,
        tenant: str | None = None,
        wait: Duration = 30,
        note: str | None = None,
        by: str | None = None,
    ) -> UndoReport:
        """Undoes a request's writes and closes it, or undoes one write. `tenant` is by default the context's."""
        tenant = current_context({"tenant": tenant}).get("tenant")
        return UndoCall(self._client, request, operation_id, tenant, wait, note, by).ask()

    async def aundo(
        self,
        *,
        request: str | None = None,
        operation_id: str | None = None,
        tenant: str | None = None,
        wait: Duration = 30,
        note: str | None = None,
        by: str | None = None,
    ) -> UndoReport:
        tenant = current_context({"tenant": tenant}).get("tenant")
        return await UndoCall(self._client, request, operation_id, tenant, wait, note, by).ask_async()

    def undo_on_error(
        self,
        request: str | None = None,
        *,
        wait: Duration = 30,
        unless: type[Exception] | Sequence[type[Exception]] = (),
    ) -> UndoOnError:
        """For a `with` or `async with` block: its calls belong to `request`, which is undone if the block raises.

        The exception goes on unchanged, and `undo_report_of` gives the report for it.

        Args:
            request: By default a new one. Inside a context that has a request, it must be given.
            wait: How long to wait for the undo to end. It goes on after that.
            unless: Exceptions that only suspend the run, beside cancellation and LangGraph's interrupts.
        """
        return UndoOnError(self._client, request, wait, unless)

    def tools(self, format: Format, only: Iterable[LedgerTool | str] | None = None) -> list[Any]:
        """The `tools` of a request to that model API: all that the context's tenant has, or `only` these."""
        names = None if only is None else [tool if isinstance(tool, str) else tool.name for tool in only]
        return definitions_of(self._client, format, names)

    def turn(
        self,
        format: Format,
        response: object,
        *,
        skip_unknown: bool = False,
        wait: Duration | None = None,
        context: Context | None = None,
    ) -> Turn:
        """Runs the calls in a model's whole response: an SDK's object, a mapping or JSON text."""
        with self._client.loops.blocking():
            return self._turn(format, response, skip_unknown, wait, context, Line())

    async def aturn(
        self,
        format: Format,
        response: object,
        *,
        skip_unknown: bool = False,
        wait: Duration | None = None,
        context: Context | None = None,
    ) -> Turn:
        self._client.loops.note_running()
        return await in_thread(lambda line: self._turn(format, response, skip_unknown, wait, context, line))

    def check(self, claims: Iterable[Mapping[str, Any]], *, context: Context | None = None) -> Check:
        """Does the record back these claims?"""
        return self._check({"claims": list(claims)}, context)

    def output_format(self, name: str, format: Format) -> Any:
        """That model API's setting for the configured typed answer `name`."""
        reply = self._client.get(f"/v1/outputs/{quote(name, safe='')}?{urlencode({'format': format})}")
        return exact_json.with_floats(reply["format"])

    def check_output(self, name: str, format: Format, response: object, *, context: Context | None = None) -> Check:
        """Reads the typed answer in a model's response, validates it and checks its claims."""
        return self._check({"output": name, "format": format, "response": _as_sent(response)}, context)

    def start(self) -> None:
        """Declares the tools and starts their recovery now. Called on an event loop, async tools will run there."""
        self._client.loops.note_running()
        self._client.worker.start()

    def close(self) -> None:
        """Stops taking tasks, waits for those that run, and lets a private server go. It also happens at exit."""
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _turn(
        self,
        format: Format,
        response: object,
        skip_unknown: bool,
        wait: Duration | None,
        context: Context | None,
        line: Line,
    ) -> Turn:
        self._client.worker.start()
        body = {
            "format": format,
            "response": _as_sent(response),
            "context": current_context(context),
            "skip_unknown": skip_unknown,
            **({} if wait is None else {"wait": spelled(wait)}),
        }
        longest = LONGEST_WAIT_SECONDS if wait is None else seconds(wait)
        reply = self._client.calls.post("/v1/turns", exact_json.dumps(body), longest, line)
        if line.is_in_doubt and any(each.get("status") == "refused" for each in [reply, *reply.get("answers", [])]):
            raise Unavailable("A turn's reply was lost, and its repeat refused. Its calls may have taken effect.")
        return Turn.read(unless_refused(reply))

    def _check(self, body: Json, context: Context | None) -> Check:
        text = exact_json.dumps({**body, "context": current_context(context)})
        return Check.read(unless_refused(self._client.transport.ask("POST", "/v1/checks", text)))


def _as_sent(response: object) -> object:
    """An SDK's object as its API sent it. The nulls that an SDK adds would be refused when they are sent back."""
    if isinstance(response, pydantic.BaseModel):
        return response.model_dump(mode="json", by_alias=True, exclude_unset=True, warnings=False)
    return response
