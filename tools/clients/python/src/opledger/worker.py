"""Declares this process's tools, and takes their tasks in the background."""

import sys
import threading
import time
from urllib.parse import quote

from . import exact_json
from .answers import Json
from .attempt import log
from .definition import Definition
from .durations import spelled
from .errors import LedgerError, Refused, Unavailable
from .runner import Runner
from .sockets import HungUp, Line
from .transport import Transport, unless_refused

_SETTLE_SECONDS = 0.5
_POLL_SECONDS = 20
_RETRY_SECONDS = 1
_TASKS_AT_ONCE_MAX = 64


class Worker:
    def __init__(self, transport: Transport, runner: Runner, definitions: dict[str, Definition]) -> None:
        self._transport = transport
        self._runner = runner
        self._definitions = definitions
        self._lock = threading.Lock()
        self._declared: dict[str, tuple[Definition, int]] = {}
        self._polled: list[str] = []
        self._timer: threading.Timer | None = None
        self._line = Line()
        self._slots = threading.Semaphore(_TASKS_AT_ONCE_MAX)

    def start_soon(self) -> None:
        """Not at once: the tool's lookup, and names that its function uses, may stand further down in its module."""
        if self._timer is not None:
            self._timer.cancel()
        self._timer = threading.Timer(_SETTLE_SECONDS, self._start_unattended)
        self._timer.daemon = True
        self._timer.start()

    def start(self, needed: str | None = None) -> None:
        """Declares what is new. Raises if the tool `needed` is refused, or with none named, if any is."""
        if needed is not None and self._is_declared(self._definitions[needed]):
            return
        refusals: dict[str, Refused] = {}
        with self._lock:
            try:
                for definition in list(self._definitions.values()):
                    try:
                        self._declare(definition)
                    except Refused as error:
                        message = f"{definition.name} cannot be declared. {error.message}"
                        refusals[definition.name] = Refused(error.code, message)
            finally:
                self._poll_declared()
        for name, refusal in refusals.items():
            if needed in (None, name):
                raise refusal

    def stop(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._line.hang_up()

    def _is_declared(self, definition: Definition) -> bool:
        return self._declared.get(definition.name) == (definition, len(definition.steps))

    def _declare(self, definition: Definition) -> None:
        if self._is_declared(definition):
            return
        steps = len(definition.steps)
        path = f"/v1/tools/{quote(definition.name, safe='')}"
        reply = self._transport.ask("PUT", path, exact_json.dumps(definition.declaration()))
        # The configuration declares it, and its terms hold.
        if not reply.get("runs_in_caller"):
            unless_refused(reply)
        self._declared[definition.name] = (definition, steps)

    def _start_unattended(self) -> None:
        while any(_is_being_imported(definition) for definition in list(self._definitions.values())):
            if self._line.hung_up.wait(_SETTLE_SECONDS):
                return
        while not self._line.hung_up.is_set() and threading.current_thread() is self._timer:
            try:
                return self.start()
            except Unavailable as error:
                if not self._line.hung_up.wait(_RETRY_SECONDS):
                    log.warning("Recovery has not started yet. %s", error)
            except Refused as error:
                return log.error("%s", error)

    def _poll_declared(self) -> None:
        if len(self._declared) > len(self._polled):
            self._polled = list(self._declared)
            threading.Thread(target=self._poll, args=(self._polled,), name="opledger worker", daemon=True).start()

    def _poll(self, tools: list[str]) -> None:
        body = exact_json.dumps({"tools": tools, "wait": spelled(_POLL_SECONDS)})
        # A poll that has been replaced is left to end by itself, since hanging up could lose a task on its way here.
        while tools is self._polled and self._slots.acquire():
            task, asked_at = None, time.monotonic()
            try:
                reply = self._transport.ask("POST", "/v1/tasks", body, wait=_POLL_SECONDS, line=self._line)
                task = unless_refused(reply)["task"]
            except HungUp:
                return
            except LedgerError as error:
                if self._line.hung_up.wait(_RETRY_SECONDS):
                    return
                log.warning("Cannot take recovery tasks for now. %s", error)
            if task is None:
                self._slots.release()
            else:
                threading.Thread(target=self._work, args=(task, asked_at), name="opledger task", daemon=True).start()

    def _work(self, task: Json, asked_at: float) -> None:
        try:
            with self._runner.busy():
                self._runner.carry_out(task, asked_at, 0, Line(), None)
        finally:
            self._slots.release()


def _is_being_imported(definition: Definition) -> bool:
    module = sys.modules.get(getattr(definition.steps["send"].function, "__module__", ""))
    return bool(getattr(getattr(module, "__spec__", None), "_initializing", False))
