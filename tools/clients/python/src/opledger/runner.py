"""Carries out the tasks that come back from the ledger: run, report, and on to the next."""

import asyncio
import contextlib
import contextvars
import threading
import time
from collections.abc import Callable, Iterator, Mapping

from . import exact_json
from .answers import Answer, Json, answer_without_ledger
from .attempt import RAN_OUT, Attempt, log
from .definition import Definition
from .durations import spelled
from .errors import Crash, Unavailable
from .loops import Loops
from .sockets import HungUp, Line
from .transport import Transport

# The server's own default for `wait`: this, or a tool's timeout and the margin if that is longer.
_USUAL_WAIT_SECONDS, _WAIT_MARGIN_SECONDS = 30, 10
LONGEST_WAIT_SECONDS = 3600
# Nobody hears the answer. If it counted as told, "try again" would open a second write.
_ABANDONED = "?abandoned=true"


class Runner:
    def __init__(self, transport: Transport, definitions: Mapping[str, Definition]) -> None:
        self.loops = Loops()
        self._transport = transport
        self._definitions = definitions
        self._changed = threading.Condition()
        self._busy = 0
        self._sending: set[str] = set()
        self._closed = threading.Event()

    def follow(
        self,
        reply: Json,
        began: float,
        wait: float | None,
        line: Line,
        loop: asyncio.AbstractEventLoop | None,
        own: Definition | None = None,
    ) -> Answer | Attempt:
        """Carries a call on from its first reply.

        With `own`, a send is not run here. Its attempt is given back, begun, and the caller must `finish` it.
        """
        if reply["status"] == "refused" and line.is_in_doubt:
            log.warning("A call may have taken effect before the ledger refused it. %s", reply["error"]["message"])
            return answer_without_ledger()
        if "task" not in reply:
            return Answer.read(reply)
        if wait is None:
            wait = max(_USUAL_WAIT_SECONDS, reply["task"]["timeout_ms"] / 1000 + _WAIT_MARGIN_SECONDS)
        with self.busy():
            return self._carry_out(reply["task"], began, began + wait, line, loop, own, is_heard=True)

    def carry_out_alone(self, task: Json, asked_at: float) -> None:
        """For a task with no caller. A thread may inherit context variables, which are not this task's."""
        with contextlib.suppress(Crash):
            contextvars.Context().run(self._carry_out, task, asked_at, 0, Line(), None, None, is_heard=False)

    def finish(self, attempt: Attempt, report: Json, line: Line, is_heard: bool) -> Answer:
        """Reports an attempt that `follow` gave back, and does not wait for recovery."""
        try:
            attempt.end()
            self._release(attempt)
            asked_at = time.monotonic()
            reply = self._deliver(attempt, report, 0, line, is_heard)
            if "task" in reply:
                # The function has run for this call, so a send among these is given back to wait for the next.
                self._in_background(lambda: self.carry_out_alone(reply["task"], asked_at))
            return Answer.read(reply)
        finally:
            self._count(-1)

    def report_now(self, attempt: Attempt, report: Json, is_heard: bool) -> Json:
        """The ledger's reply, or `Unavailable` after `patience`. It waits for no recovery."""
        asked_at = time.monotonic()
        reply = self._report(attempt.path + ("" if is_heard else _ABANDONED), attempt.forms_of(report), 0, Line())
        if "task" in reply:
            self._in_background(lambda: self.carry_out_alone(reply["task"], asked_at))
        return reply

    def abandon(self, attempt: Attempt, report: Json) -> None:
        """As `finish`, for a caller that has gone. It does not block."""
        self._in_background(lambda: self.finish(attempt, report, Line(), is_heard=False))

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
            if not self._changed.wait_for(lambda: self._busy <= 0, wait):
                log.warning("Closing with %d tasks unfinished. The ledger will hold them as in doubt.", self._busy)
        self._closed.set()
        self.loops.close()

    def _count(self, change: int) -> None:
        with self._changed:
            self._busy += change
            self._changed.notify_all()

    def _carry_out(
        self,
        task: Json,
        asked_at: float,
        wait_until: float,
        line: Line,
        loop: asyncio.AbstractEventLoop | None,
        own: Definition | None,
        is_heard: bool,
    ) -> Answer | Attempt:
        while True:
            attempt = Attempt(task, own or self._definitions[task["tool"]], self._transport, asked_at)
            if not self._claim(attempt):
                report = attempt.not_run("An earlier attempt is still running in this process.")
            elif own is not None and attempt.step == "send":
                if attempt.begin():
                    self._count(1)
                    return attempt
                self._release(attempt)
                report = attempt.not_run(RAN_OUT)
            else:
                try:
                    report = attempt.run(self.loops, loop)
                finally:
                    self._release(attempt)
            asked_at = time.monotonic()
            reply = self._deliver(attempt, report, max(wait_until - asked_at, 0), line, is_heard)
            if "task" not in reply:
                return Answer.read(reply)
            task = reply["task"]

    def _claim(self, attempt: Attempt) -> bool:
        if attempt.step != "send":
            return True
        with self._changed:
            # The ledger has missed this process's heartbeats.
            if attempt.op.id in self._sending:
                return False
            self._sending.add(attempt.op.id)
            return True

    def _release(self, attempt: Attempt) -> None:
        if attempt.step == "send":
            with self._changed:
                self._sending.discard(attempt.op.id)

    def _deliver(self, attempt: Attempt, report: Json, wait: float, line: Line, is_heard: bool) -> Json:
        forms, unknown = attempt.forms_of(report), dict(answer_without_ledger(attempt.op.id).json)
        try:
            if attempt.interruption:
                raise attempt.interruption
            reply = self._report(attempt.path + ("" if is_heard else _ABANDONED), forms, wait, line)
        except BaseException as error:
            self._in_background(lambda: self._keep_reporting(attempt, forms))
            if not isinstance(error, Unavailable | HungUp):
                raise
            return unknown
        if _refuses_report(reply):
            log.error("The ledger refused the report for %s: %s", attempt.op.id, reply["error"]["message"])
            # Not the refusal itself, whose words would tell a model that nothing was sent.
            return unknown
        return reply

    def _report(self, path: str, forms: list[Json], wait: float, line: Line) -> Json:
        for form in forms:
            body = exact_json.dumps({**form, "wait": spelled(wait)})
            reply = self._transport.ask("POST", path, body, wait=wait, line=line)
            if not _refuses_report(reply):
                break
            log.warning("The ledger refused a report: %s", reply["error"]["message"])
        return reply

    def _keep_reporting(self, attempt: Attempt, forms: list[Json]) -> None:
        while not self._closed.is_set():
            try:
                self._report(attempt.path + _ABANDONED, forms, 0, Line())
                return
            except Unavailable as error:
                log.warning("The report for %s is not delivered yet. %s", attempt.op.id, error)
                self._closed.wait(1)

    def _in_background(self, work: Callable[[], object]) -> None:
        def run() -> None:
            try:
                work()
            finally:
                self._count(-1)

        self._count(1)
        threading.Thread(target=run, name="opledger report", daemon=True).start()


def _refuses_report(reply: Json) -> bool:
    """A refusal that names an operation is the call's answer: the report was taken, and its facts stop the write."""
    return reply["status"] == "refused" and "operation_id" not in reply
