"""Makes calls, and carries out the tasks that come back: run, report, and on to the next."""

import asyncio
import contextlib
import threading
import time
from collections.abc import Iterator, Mapping

from . import exact_json
from .answers import Answer, Json, answer_without_ledger
from .attempt import Attempt, log
from .definition import Definition
from .durations import spelled
from .errors import Unavailable
from .loops import Loops
from .sockets import HungUp, Line
from .transport import Transport

# The server's own default for `wait`: this, or a tool's timeout and the margin if that is longer.
_USUAL_WAIT_SECONDS, _WAIT_MARGIN_SECONDS = 30, 10
LONGEST_WAIT_SECONDS = 3600


class Runner:
    def __init__(self, transport: Transport, definitions: Mapping[str, Definition]) -> None:
        self.loops = Loops()
        self._transport = transport
        self._definitions = definitions
        self._changed = threading.Condition()
        self._busy = 0
        self._sending: set[str] = set()
        self._closed = threading.Event()

    def call(
        self, body: str, wait: float | None, line: Line, loop: asyncio.AbstractEventLoop | None, is_repeatable: bool
    ) -> Answer:
        began = time.monotonic()
        longest = LONGEST_WAIT_SECONDS if wait is None else wait
        reply = self._transport.ask("POST", "/v1/calls", body, wait=longest, line=line, is_repeatable=is_repeatable)
        if reply["status"] == "refused" and line.is_in_doubt:
            log.warning("A call may have taken effect before the ledger refused it. %s", reply["error"]["message"])
            return answer_without_ledger()
        if "task" not in reply:
            return Answer.read(reply)
        if wait is None:
            wait = max(_USUAL_WAIT_SECONDS, reply["task"]["timeout_ms"] / 1000 + _WAIT_MARGIN_SECONDS)
        with self.busy():
            return self.carry_out(reply["task"], began, began + wait, line, loop)

    def carry_out(
        self, task: Json, asked_at: float, wait_until: float, line: Line, loop: asyncio.AbstractEventLoop | None
    ) -> Answer:
        while True:
            attempt = Attempt(task, self._definitions[task["tool"]], self._transport, asked_at)
            forms = attempt.forms_of(self._run_alone(attempt, loop))
            asked_at = time.monotonic()
            try:
                if attempt.interruption:
                    raise attempt.interruption
                reply = self._report(attempt.path, forms, max(wait_until - asked_at, 0), line)
            except BaseException as error:
                self._report_in_background(attempt, forms)
                if not isinstance(error, Unavailable | HungUp):
                    raise
                return answer_without_ledger(attempt.op.id)
            if _refuses_report(reply):
                log.error("The ledger refused the report for %s: %s", attempt.op.id, reply["error"]["message"])
                # Not the refusal itself, whose words would tell a model that nothing was sent.
                return answer_without_ledger(attempt.op.id)
            if "task" not in reply:
                return Answer.read(reply)
            task = reply["task"]

    @contextlib.contextmanager
    def busy(self) -> Iterator[None]:
        """Work that `close` waits for."""
        self._count(1)
        try:
            yield
        finally:
            self._count(-1)

    def close(self, wait: float) -> None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._busy == 0, wait):
                log.warning("Closing with %d tasks unfinished. The ledger will hold them as in doubt.", self._busy)
        self._closed.set()
        self.loops.close()

    def _count(self, change: int) -> None:
        with self._changed:
            self._busy += change
            self._changed.notify_all()

    def _run_alone(self, attempt: Attempt, loop: asyncio.AbstractEventLoop | None) -> Json:
        if attempt.step != "send":
            return attempt.run(self.loops, loop)
        with self._changed:
            # The ledger has missed this process's heartbeats.
            if attempt.op.id in self._sending:
                return attempt.not_run("An earlier attempt is still running in this process.")
            self._sending.add(attempt.op.id)
        try:
            return attempt.run(self.loops, loop)
        finally:
            with self._changed:
                self._sending.remove(attempt.op.id)

    def _report(self, path: str, forms: list[Json], wait: float, line: Line) -> Json:
        for form in forms:
            body = exact_json.dumps({**form, "wait": spelled(wait)})
            reply = self._transport.ask("POST", path, body, wait=wait, line=line)
            if not _refuses_report(reply):
                break
            log.warning("The ledger refused a report: %s", reply["error"]["message"])
        return reply

    def _report_in_background(self, attempt: Attempt, forms: list[Json]) -> None:
        def deliver() -> None:
            try:
                while not self._closed.is_set():
                    try:
                        # Nobody hears this answer. If it counted as told, "try again" would open a second write.
                        self._report(f"{attempt.path}?abandoned=true", forms, 0, Line())
                        return
                    except Unavailable as error:
                        log.warning("The report for %s is not delivered yet. %s", attempt.op.id, error)
                        self._closed.wait(1)
            finally:
                self._count(-1)

        self._count(1)
        threading.Thread(target=deliver, name="opledger report", daemon=True).start()


def _refuses_report(reply: Json) -> bool:
    """A refusal that names an operation is the call's answer: the report was taken, and its facts stop the write."""
    return reply["status"] == "refused" and "operation_id" not in reply
