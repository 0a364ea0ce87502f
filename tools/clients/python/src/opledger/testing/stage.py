"""One test's servers, and the transport by which the application's `Ledger`s reach them."""

import contextlib
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from .. import exact_json
from ..answers import Json, answer_without_ledger
from ..attempt import Attempt
from ..client import Client, open_clients
from ..errors import LedgerError, Refused, Unavailable
from ..for_tests import ForTestsServer, Target
from ..sockets import HungUp, Line
from ..transport import Transport, unless_refused
from .faults import Faults

_POLL_PAUSE_SECONDS = 0.01
_TASK_SECONDS_MAX = 30
_ROUNDS_MAX = 1000
_TASKS = "/v1/tasks"
_NEED_TOOLS = ("/v1/calls", "/v1/turns", "/v1/undo", "/v1/tools?", "/v1/checks")
_IN_DOUBT = ("sending", "unknown", "queued", "needs_review")


class Stage:
    """Each server starts at its first use, so it sees the environment that the test has set."""

    def __init__(self, root: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="", dir=root))
        self.faults = Faults()
        self.has_recovery = True
        self._servers: dict[Target, ForTestsServer] = {}
        self._controls: dict[Target, Transport] = {}
        self._is_over = False
        self._lock = threading.RLock()
        self._changed = threading.Condition()
        self._polls = 0
        self._holds = 0
        self._tasks: set[str] = set()
        """The paths of those that this process has taken, and not reported."""

    def server_for(self, target: Target) -> ForTestsServer:
        with self._lock:
            if self._is_over:
                raise Unavailable("The test that this ledger was for has ended.")
            if target not in self._controls:
                server = self._servers.setdefault(target, ForTestsServer(self.folder, target))
                control = Transport(server, patience=0)
                if control.ask("GET", "/v1/status").get("store", {}).get("kind") != "memory":
                    raise LedgerError(f"The test kit works only on a ledger for tests, which {server} is not.")
                self._controls[target] = control
            return self._servers[target]

    def is_unused(self) -> bool:
        is_touched = self._servers or self.faults.armed or self.faults.runs
        return not is_touched and not any(self.folder.iterdir())

    def controls(self) -> list[Transport]:
        return list(self._controls.values())

    def operations(self, query: str = "") -> list[tuple[Transport, Json]]:
        """Of all servers, oldest first."""
        found: list[tuple[Transport, Json]] = []
        for control in self.controls():
            cursor: str | None = ""
            while cursor is not None:
                page = unless_refused(control.ask("GET", f"/v1/operations?{query}{cursor and f'&cursor={cursor}'}"))
                found += [(control, each) for each in page["operations"]]
                cursor = page.get("next_cursor")
        return found[::-1]

    def clients(self) -> list[tuple[Client, "KitTransport"]]:
        return [
            (client, transport)
            for client in list(open_clients)
            if isinstance(transport := client.transport, KitTransport) and transport.stage in (self, None)
        ]

    def start_workers(self, target: Target) -> None:
        """As `autostart` would by now, for the ledgers that are the application's or that this test has used."""
        for client, transport in self.clients():
            if client.autostart and transport.target == target and (transport.is_resident or transport.stage is self):
                with contextlib.suppress(Refused):  # The tool's own call says so.
                    client.worker.start()

    def move_clocks(self, seconds: float) -> None:
        for control in self.controls():
            unless_refused(control.ask("POST", "/v1/test/clock", f'{{"advance":"{round(seconds * 1000)}ms"}}'))

    @contextlib.contextmanager
    def holding_polls(self) -> Iterator[None]:
        """Meanwhile no background thread takes a task, so `settle` knows when none is left."""
        with self._changed:
            self._holds += 1
            self._changed.wait_for(lambda: self._polls == 0, _TASK_SECONDS_MAX)
        try:
            yield
        finally:
            with self._changed:
                self._holds -= 1
                self._changed.notify_all()

    def settle(self) -> None:
        """Runs the tasks that are due, in this thread, until there are none. The polls must be held."""
        for target in list(self._controls):
            self.start_workers(target)
        for _ in range(_ROUNDS_MAX):
            if not self.await_tasks(_TASK_SECONDS_MAX):
                raise LedgerError(
                    f"A tool's function still runs after {_TASK_SECONDS_MAX} seconds. To move the clock under a "
                    "function that runs, give wait=False."
                )
            self.move_clocks(0)
            if not sum(transport.run_due_task(client) for client, transport in self.clients()):
                return
        raise LedgerError(f"Recovery has not come to rest after {_ROUNDS_MAX} tasks.")

    def await_tasks(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._tasks, seconds)

    def poll(self, ask: Callable[[], Json], line: Line) -> Json:
        with self._changed:
            while self._holds or not self.has_recovery:
                if line.hung_up.is_set() or self._is_over:
                    raise HungUp
                self._changed.wait(0.05)
            self._polls += 1
        try:
            reply = ask()
        finally:
            with self._changed:
                self._polls -= 1
                self._changed.notify_all()
        if not reply.get("task"):
            line.hung_up.wait(_POLL_PAUSE_SECONDS)
        return reply

    def note_tasks(self, reported: str | None, reply: Json) -> None:
        with self._changed:
            self._tasks.discard(reported or "")
            if reply.get("task"):
                self._tasks.add(f"{_TASKS}/{reply['task']['id']}")
            self._changed.notify_all()

    def end(self) -> None:
        with self._lock:
            self._is_over = True
        for control in self.controls():
            control.close()
        for server in self._servers.values():
            server.end()
        shutil.rmtree(self.folder, ignore_errors=True)


class KitTransport(Transport):
    """It belongs to the stage that is present at its first request."""

    def __init__(self, present: Callable[[], Stage], target: Target, patience: float, is_resident: bool) -> None:
        super().__init__(_Seat(self), patience)
        self.target = target
        self.is_resident = is_resident
        """Made outside any test, as at import. One that a test has left open must not take a later test's tasks."""
        self.stage: Stage | None = None
        self._present = present

    def own_stage(self) -> Stage:
        self.stage = self.stage or self._present()
        return self.stage

    def around_send(self, attempt: Attempt) -> contextlib.AbstractContextManager[None]:
        return self.own_stage().faults.around_send(attempt)

    def ask(self, method: str, path: str, body: str | None = None, **options: Any) -> Json:
        if self._is_closed:
            return super().ask(method, path, body, **options)
        stage = self.own_stage()
        if path == _TASKS:
            # It waits here and not in the server, so that the kit can have all polls out of its way at once.
            short = _with_wait(body, "0s")
            return stage.poll(lambda: self._ask_noting(method, path, short, None, options), options["line"])
        if path.startswith(_NEED_TOOLS):
            stage.start_workers(self.target)
        if not path.startswith(f"{_TASKS}/"):
            is_hasty = path == "/v1/calls" and self._meets_a_fault(exact_json.loads(body or "{}"))
            return self._ask_noting(method, path, _with_wait(body, "0s") if is_hasty else body, None, options)
        task = path.partition("?")[0].removesuffix("/heartbeat")
        if path.endswith("/heartbeat"):
            if task in stage.faults.dead_tasks:
                raise Unavailable("The test kit has crashed this task.")
            return super().ask(method, path, body, **options)
        if task in stage.faults.dead_tasks:
            stage.note_tasks(task, {})
            return dict(answer_without_ledger().json)
        is_hasty = any(operation in task for operation in list(stage.faults.struck))
        return self._ask_noting(method, path, _with_wait(body, "0s") if is_hasty else body, task, options)

    def run_due_task(self, client: Client) -> bool:
        if self.stage is None or not (tools := client.worker.declared_names()):
            return False
        asked_at = time.monotonic()
        reply = self._ask_noting("POST", _TASKS, exact_json.dumps({"tools": tools, "wait": "0s"}), None, {})
        if task := unless_refused(reply)["task"]:
            with client.loops.blocking():
                client.runner.carry_out_alone(task, asked_at)
        return task is not None

    def _ask_noting(self, method: str, path: str, body: str | None, reported: str | None, options: Json) -> Json:
        reply: Json = {}
        try:
            reply = super().ask(method, path, body, **options)
            return reply
        finally:
            self.own_stage().note_tasks(reported, reply)

    def _meets_a_fault(self, call: Json) -> bool:
        """Then the call does not wait, since what it would wait for comes when the test moves the clock."""
        faults = self.own_stage().faults
        if "wait" in call:
            return False
        struck = [operation for operation, tool in list(faults.struck.items()) if tool.name == call["tool"]]
        return any(Transport.ask(self, "GET", f"/v1/operations/{each}")["status"] in _IN_DOUBT for each in struck)


class _Seat:
    """A client's hold on its stage's server, which stays when the client closes."""

    def __init__(self, transport: KitTransport) -> None:
        self._transport = transport

    def __str__(self) -> str:
        return "the test kit's ledger"

    def connect(self) -> HTTPConnection:
        return self._transport.own_stage().server_for(self._transport.target).connect()

    def close(self) -> None:
        pass

    def forget_parent(self) -> None:
        pass


def _with_wait(body: str | None, wait: str) -> str:
    return exact_json.dumps({**exact_json.loads(body or "{}"), "wait": wait})
