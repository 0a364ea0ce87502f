"""Asks the ledger to undo writes, and the block that does so when it ends with an error."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from types import TracebackType

from . import exact_json
from .answers import UndoReport
from .attempt import log
from .client import Client
from .context import current_context, use_context
from .durations import Duration, seconds, spelled
from .errors import Refused
from .foreign import is_suspension
from .loops import in_thread
from .options import exception_classes
from .sockets import Line
from .transport import unless_refused

_REPORT_ATTRIBUTE = "_opledger_undo_report"


@dataclass(frozen=True)
class UndoCall:
    """One question to `/v1/undo`. It is safe to ask again."""

    client: Client
    request: str | None
    operation_id: str | None
    tenant: str | None
    wait: Duration
    note: str | None = None
    by: str | None = None

    def __post_init__(self) -> None:
        if [bool(name) for name in (self.request, self.operation_id) if name is not None] != [True]:
            raise ValueError("Give either a request or an operation_id to undo.")

    def ask(self) -> UndoReport:
        with self.client.loops.blocking():
            return self._ask(Line())

    async def ask_async(self) -> UndoReport:
        self.client.loops.note_running()
        return await in_thread(self._ask)

    def _ask(self, line: Line) -> UndoReport:
        try:
            # The functions that undo may be this process's.
            self.client.worker.start()
        except Refused as error:
            log.error("%s", error)
        members = {name: getattr(self, name) for name in ("request", "operation_id", "tenant", "note", "by")}
        given = {name: value for name, value in members.items() if value is not None}
        body = exact_json.dumps({**given, "wait": spelled(self.wait)})
        reply = self.client.transport.ask("POST", "/v1/undo", body, wait=seconds(self.wait), line=line)
        return UndoReport.read(unless_refused(reply))


class UndoOnError:
    """For one `with` or `async with`, which gives the request's id. `Ledger.undo_on_error` makes it."""

    def __init__(
        self, client: Client, request: str | None, wait: Duration, unless: type[Exception] | Sequence[type[Exception]]
    ) -> None:
        if request is not None and not (isinstance(request, str) and request):
            raise ValueError("A request's id must be text, and not empty.")
        self._client = client
        self._request = request
        self._wait = seconds(wait)
        self._unless = exception_classes(unless, "unless")
        self._tenant: str | None = None
        self._scope: ExitStack | None = None

    def __enter__(self) -> str:
        if self._scope is not None:
            raise RuntimeError("This block has been entered before. Call undo_on_error for each `with`.")
        around = current_context()
        if self._request is None:
            # To take that request would undo writes from outside the block. To replace it would make a retry's writes
            # new ones, since a tool with no identity replays only within its request.
            if request := around.get("request"):
                raise ValueError(
                    f"This block is inside the request {request!r}, so say what it undoes. Give it that request, to "
                    f"undo all of that request's writes, or one of its own, such as {request + '/booking'!r}."
                )
            self._request = f"req_{uuid.uuid4().hex}"
        self._tenant = around.get("tenant")
        self._scope = ExitStack()
        self._scope.enter_context(use_context({"request": self._request}))
        return self._request

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if self._leave(error) and error is not None:
            with self._undoing(error) as call:
                self._keep(call.ask(), error)

    async def __aenter__(self) -> str:
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if self._leave(error) and error is not None:
            with self._undoing(error) as call:
                self._keep(await call.ask_async(), error)

    def _leave(self, error: BaseException | None) -> bool:
        """Restores the context, and says whether the block has failed."""
        if self._scope is not None:
            self._scope.close()
        # Cancellation, Ctrl-C and exit are no `Exception`. Like a kill, they leave a run that can be made again.
        if not isinstance(error, Exception) or isinstance(error, self._unless):
            return False
        return not is_suspension(error)

    @contextmanager
    def _undoing(self, error: BaseException) -> Iterator[UndoCall]:
        """Trouble with the undo is logged, so that it does not take the place of `error`."""
        vars(error).pop(_REPORT_ATTRIBUTE, None)  # An inner block's report says nothing of this one.
        # The note is stored, and an error's text may hold secrets.
        note = f"The block ended with {type(error).__name__}."
        try:
            yield UndoCall(self._client, self._request, None, self._tenant, self._wait, note)
        except BaseException as trouble:
            log.error(
                "The request %s failed, and its writes may still stand: the ledger has not confirmed the undo. Ask "
                "again with ledger.undo(request=%r, tenant=%r). %s: %s",
                *(self._request, self._request, self._tenant, type(trouble).__name__, trouble),
            )
            if not isinstance(trouble, Exception):
                raise

    def _keep(self, report: UndoReport, error: BaseException) -> None:
        vars(error)[_REPORT_ATTRIBUTE] = report  # Not `setattr`, which a frozen dataclass refuses.
        if not report.ok:
            log.warning("The request %s failed, and is not wholly undone. %s", self._request, report.message)


def undo_report_of(error: BaseException) -> UndoReport | None:
    """The report of the last block that `error` ended. None if nothing was undone for it, or the ledger gave none."""
    report: UndoReport | None = vars(error).get(_REPORT_ATTRIBUTE)
    return report
