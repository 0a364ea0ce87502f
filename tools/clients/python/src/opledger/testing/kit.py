"""Turns the kit on, and gives a test its controls."""

import asyncio
import atexit
import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

from typing_extensions import Unpack

from .. import exact_json, servers
from ..answers import Answer
from ..client import open_clients
from ..durations import Duration, seconds
from ..errors import LedgerError
from ..for_tests import CONFIG_VARIABLE, FOLDER_VARIABLE, ForTestsServer, Target
from ..loops import in_thread
from ..tools import Arguments, LedgerTool
from ..transport import Transport, unless_refused
from .faults import Fault
from .stage import KitTransport, Stage
from .trials import Trial, TrialOptions, Trials

AnyTool: TypeAlias = object
"""A name, or a tool of the ledger's or of a framework."""

_FIRST_STEP_SECONDS = 0.25
_STOP_SECONDS = 10

_installed: "Kit | None" = None


def install(*, config: str | os.PathLike[str] | None = None) -> "Kit":
    """From now on every `Ledger` of this process and its children is one in memory. The pytest plugin calls it.

    Args:
        config: The configuration for a `Ledger` that names none; by default ./opledger.yaml, if there is one.
    """
    global _installed
    if _installed is None:
        if open_clients:
            raise LedgerError(
                "A Ledger was made before the test kit was turned on, so it is a real one. Turn the kit on before "
                "the application is imported."
            )
        _installed = Kit(config)
    return _installed


class Kit:
    """The controls of the present test's ledgers. `install` gives it, and so does pytest's fixture `ledger_kit`."""

    def __init__(self, config: str | os.PathLike[str] | None) -> None:
        self._process = os.getpid()
        self._root = Path(tempfile.mkdtemp(prefix="opledger-"))
        self._stage = Stage(self._root)
        self._is_in_test = False
        self._environment = {name: os.environ.get(name) for name in (FOLDER_VARIABLE, CONFIG_VARIABLE)}
        os.environ[FOLDER_VARIABLE] = str(self._stage.folder)
        if config is not None:
            os.environ[CONFIG_VARIABLE] = os.path.abspath(config)
        servers.redirect = self._connector
        atexit.register(self.uninstall)

    def lose_reply(self, tool: AnyTool = None) -> None:
        """The tool's next run, or any write's, takes effect and then raises `LostReply` in place of its result."""
        self._arm("lose_reply", tool)

    def crash_before(self, tool: AnyTool = None) -> None:
        """The next attempt is recorded, and ends before the function runs. Its caller gets `Crash`."""
        self._arm("crash_before", tool)

    def crash_after(self, tool: AnyTool = None) -> None:
        """The next run takes effect, and the ledger never hears of it. Its caller gets `Crash`."""
        self._arm("crash_after", tool)

    def runs(self, tool: AnyTool) -> int:
        """How often the tool's function has really run in this process, on this test's ledger."""
        name = self._name_of(tool)
        count = sum(run.definition.is_named(name) for run in self.stage.faults.runs)
        if not count and not any(each.is_named(name) for client in list(open_clients) for each in client.definitions()):
            raise LedgerError(f"No function of this process is the tool {name!r}.")
        return count

    def advance(self, duration: Duration, *, wait: bool = True) -> None:
        """Moves the ledger's clock, and lets recovery do what it can on the way. Without `wait` it is one jump."""
        stage, total, passed = self.stage, seconds(duration), 0.0
        if not wait:
            return stage.move_clocks(total)
        with stage.holding_polls():
            stage.settle()
            # Each step doubles the time: recovery gets its early rounds while a key lives, and a year is 28 steps.
            while passed < total:
                step = min(max(passed, _FIRST_STEP_SECONDS), total - passed)
                stage.move_clocks(step)
                stage.settle()
                passed += step

    async def aadvance(self, duration: Duration, *, wait: bool = True) -> None:
        """As `advance`, with async functions on this event loop."""
        self._note_loop()
        await in_thread(lambda _: self.advance(duration, wait=wait))

    def settle(self) -> None:
        """Returns once the work that is due has been done."""
        self.advance(0)

    def approve(self, operation: Answer | str | None = None, *, by: str = "test", note: str | None = None) -> None:
        """Approves that write, or all that await approval, and lets it run unless it waits for its caller."""
        self._decide("approve", operation, by, note)

    def deny(self, operation: Answer | str | None = None, *, by: str = "test", note: str | None = None) -> None:
        self._decide("deny", operation, by, note)

    def assert_once(
        self, call: LedgerTool | Callable[[], object], arguments: Arguments = None, **options: Unpack[TrialOptions]
    ) -> list[Trial]:
        """Takes a write through every fault, each on a fresh ledger and with retries. It must take effect once.

        Args:
            call: A tool, with its `arguments`; or a function that makes the same call each time, and may be async.
        """
        __tracebackhide__ = True
        return Trials(self, call, arguments, options, None).run()

    async def aassert_once(
        self, call: LedgerTool | Callable[[], object], arguments: Arguments = None, **options: Unpack[TrialOptions]
    ) -> list[Trial]:
        """As `assert_once`, with async functions on this event loop."""
        trials = Trials(self, call, arguments, options, asyncio.get_running_loop())
        return await in_thread(lambda _: trials.run())

    @contextlib.contextmanager
    def test(self) -> Iterator["Kit"]:
        """Encloses one test, where the pytest plugin does not."""
        self.begin_test()
        try:
            yield self
            self.check_faults_struck()
        finally:
            self.end_test()

    def begin_test(self) -> None:
        self.renew()
        self._is_in_test = True

    def end_test(self) -> None:
        self._is_in_test = False
        self.renew()

    def renew(self) -> None:
        """Gives every `Ledger` a fresh ledger, with its tools as they are."""
        old = self.stage
        if old.is_unused():
            old.has_recovery = True
            os.environ[FOLDER_VARIABLE] = str(old.folder)
            return
        self.stop_recovery()
        self._stage = Stage(self._root)
        os.environ[FOLDER_VARIABLE] = str(self._stage.folder)
        for client, transport in old.clients():
            if transport.stage is old:
                client.disconnect()
                client.wire()
        old.end()

    def stop_recovery(self) -> None:
        """No background task begins on the present ledgers after this, and those that run have ended."""
        stage = self.stage
        stage.has_recovery = False
        with stage.holding_polls():
            stage.await_tasks(_STOP_SECONDS)

    def check_faults_struck(self) -> None:
        """A fault that never came means that the test has not tested what it says."""
        __tracebackhide__ = True
        if armed := self.stage.faults.armed:
            fault, name = armed[0]
            raise AssertionError(
                f"{fault}({name or ''}) never struck: no such function was about to run in this process after it."
            )

    def uninstall(self) -> None:
        """Closes the kit's `Ledger`s, and leaves no server and no file."""
        global _installed
        if servers.redirect != self._connector or os.getpid() != self._process:
            return
        self.stop_recovery()
        for client, _ in self._stage.clients():
            client.close()
        self._stage.end()
        shutil.rmtree(self._root, ignore_errors=True)
        servers.redirect = _installed = None
        for name, value in self._environment.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    @property
    def stage(self) -> Stage:
        if servers.redirect != self._connector or os.getpid() != self._process:
            raise LedgerError("The test kit is not on in this process, and it works on no real ledger.")
        return self._stage

    def _connector(self, target: Target, patience: float) -> servers.Connect:
        is_resident = not self._is_in_test

        def connect() -> Transport:
            if os.getpid() != self._process:  # A forked child joins the test's ledger, and has no controls.
                return Transport(ForTestsServer(self._stage.folder, target), patience)
            return KitTransport(lambda: self._stage, target, patience, is_resident)

        return connect

    def _note_loop(self) -> None:
        for client, _ in self.stage.clients():
            client.loops.note_running()

    def _name_of(self, tool: AnyTool) -> str:
        if isinstance(tool, LedgerTool) and not isinstance(tool._client.transport, KitTransport):
            raise LedgerError(f"{tool.name} belongs to a real ledger, and the test kit works on none.")
        name: Any = getattr(tool, "name", None) or getattr(tool, "__name__", tool)
        if not isinstance(name, str):
            raise TypeError(f"Give a tool or its name, not a {type(tool).__name__}.")
        return name

    def _arm(self, fault: Fault, tool: AnyTool) -> None:
        self.stage.faults.armed.append((fault, None if tool is None else self._name_of(tool)))

    def _decide(self, verb: str, operation: Answer | str | None, by: str, note: str | None) -> None:
        wanted = operation.operation_id if isinstance(operation, Answer) else operation
        body = exact_json.dumps({"by": by} | ({} if note is None else {"note": note}))
        waiting = self.stage.operations("status=awaiting_approval")
        chosen = [(control, each) for control, each in waiting if operation is None or each["operation_id"] == wanted]
        if not chosen:
            raise LedgerError(f"{'No write' if operation is None else f'No write {wanted}'} awaits approval.")
        # A decision on one item of a list is one on all.
        decisions = {each.get("list", {}).get("id", id(each)): (control, each) for control, each in chosen}
        for control, each in decisions.values():
            unless_refused(control.ask("POST", f"/v1/operations/{each['operation_id']}/{verb}", body, once=True))
        self.settle()
