"""`assert_once`: one write through each fault, and the judgement of what came of it."""

import asyncio
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypedDict

from .. import exact_json
from ..answers import Answer, Json
from ..errors import Crash
from ..loops import Loops
from ..options import check_names
from ..tools import Arguments, LedgerTool
from ..transport import Transport, unless_refused
from .faults import Fault, Run

if TYPE_CHECKING:
    from .kit import Kit

_FAULTS: dict[Fault | None, str] = {
    None: "With no fault",
    "lose_reply": "After a lost reply",
    "crash_before": "After a crash before the effect",
    "crash_after": "After a crash after the effect",
}
_AT_REST = ("succeeded", "pending", "failed", "denied", "reversed")
_RECOVERY_SECONDS_MAX = 90 * 86400
_APPROVERS_MAX = 10
_WRONG_FIND = (
    "Its lookup found something that this operation did not make: match on `op.id`, or clear the provider between "
    "faults with reset=."
)


class TrialOptions(TypedDict, total=False):
    tool: object
    """Which tool to try, if the function calls several."""
    effects: Callable[[], int]
    """Your own count of effects at your fake provider."""
    reset: Callable[[], object]
    """Clears that provider before each fault, if its lookup would find an earlier trial's effect."""
    writes: int
    """How many writes of the tool one call makes: by default 1, or the length of its `each` list."""
    another: Mapping[str, Any] | str | Callable[[], object]
    """Arguments, or a function, for a different write that is wanted too. It must not be taken for a repeat."""


@dataclass(frozen=True)
class Trial:
    fault: Fault | None
    runs: int
    effects: int | None
    """By your own count."""
    reviewed: bool
    """It went to a person, for whom the kit ruled truthfully."""


class _Wrong(Exception):
    """What a trial has shown."""


class Trials:
    def __init__(
        self,
        kit: "Kit",
        call: LedgerTool | Callable[[], object],
        arguments: Arguments,
        options: TrialOptions,
        loop: asyncio.AbstractEventLoop | None,
    ) -> None:
        check_names(options, TrialOptions)
        if not isinstance(call, LedgerTool) and (arguments is not None or not callable(call) or hasattr(call, "name")):
            raise TypeError("Give a tool of the ledger's with its arguments, or a function that makes the whole call.")
        self._kit, self._options, self._loop, self._loops = kit, options, loop, Loops()
        self._given = call
        self._call = self._caller(arguments or {} if isinstance(call, LedgerTool) else call)
        tool = options.get("tool", call if isinstance(call, LedgerTool) else None)
        self._name = None if tool is None else kit._name_of(tool)
        self._writes = options.get("writes") or _writes_in(call, arguments)
        self._last: object = None

    def run(self) -> list[Trial]:
        __tracebackhide__ = True
        self._kit.check_faults_struck()
        trials, problems = [], []
        try:
            for fault, title in _FAULTS.items():
                try:
                    trials.append(self._try(fault))
                except _Wrong as wrong:
                    problems.append(f"{title}, {wrong}")
                    if fault is None:
                        break
        finally:
            self._loops.close()
            self._kit.stage.faults.armed.clear()
        if problems:
            raise AssertionError("\n- ".join([f"{self._name or 'The call'} does not take effect once.", *problems]))
        return trials

    def _try(self, fault: Fault | None) -> Trial:
        self._kit.renew()
        if self._loop is not None:
            self._awaited(self._note_loop())
        if reset := self._options.get("reset"):
            self._awaited(reset())
        before = self._count()
        if fault:
            self._kit.stage.faults.armed.append((fault, self._name))
        self._make(self._call)
        if fault is None:
            self._check_first_call()
        elif self._kit.stage.faults.armed:
            raise _Wrong(f"the function did not run on a fresh ledger. The call gave: {self._last}")
        self._make(self._call)
        reviewed = self._recover()
        self._make(self._call)
        self._kit.settle()
        runs, effects = self._runs(), None if before is None else (self._count() or 0) - before
        self._judge(runs, effects)
        if fault is None and "another" in self._options:
            self._check_another()
        return Trial(fault, len(runs), effects, reviewed)

    def _check_first_call(self) -> None:
        names = sorted({run.definition.name for run in self._runs()})
        if not names:
            raise _Wrong(f"no function behind the ledger ran in this process. The call gave: {self._last}")
        if len(names) > 1:
            raise TypeError(f"The call runs {' and '.join(names)}. Say which to try, with tool=.")
        self._name = names[0]
        if (made := len({run.operation_id for run in self._runs()})) > self._writes and not self._runs()[0].is_watched:
            raise _Wrong(f"one call made {made} writes. If that is meant, give writes={made}.")

    def _check_another(self) -> None:
        runs, before = len(self._runs()), self._count()
        self._make(self._caller(self._options["another"]))
        if len(self._runs()) == runs or (before is not None and self._count() == before):
            raise _Wrong(f"the other write was SWALLOWED. Does the `identity` tell the two apart? It got: {self._last}")

    def _recover(self) -> bool:
        """Lets time pass, with the caller and a person doing their parts. True if it took the person."""
        reviewed, passed = False, 0.0
        while open_ones := [(by, each) for by, each in self._operations() if each["status"] not in _AT_REST]:
            if passed > _RECOVERY_SECONDS_MAX:
                raise _Wrong(f"the write is still {open_ones[0][1]['status']} after 90 days.")
            if any(run.is_watched for run in self._runs()):
                break
            for control, each in open_ones:
                if each["status"] == "needs_review":
                    reviewed |= self._rule_on(control, each)
            if any(each.get("outstanding") == "waiting_for_caller" for _, each in open_ones):
                self._make(self._call)
            step = max(passed, 1)
            with self._kit.stage.holding_polls():
                self._kit.stage.move_clocks(step)
                self._kit.stage.settle()
            passed += step
        return reviewed

    def _rule_on(self, control: Transport, operation: Json) -> bool:
        """False if the ledger says that it is too early."""
        if operation["operation_id"] not in self._kit.stage.faults.struck:
            raise _Wrong(f"the write went to review by itself: {operation.get('doubt', {}).get('reason')}")
        has_run = any(run.operation_id == operation["operation_id"] for run in self._runs())
        found = [each["data"].get("found") for each in _events_of(control, operation) if each["type"] == "lookup"]
        if not has_run and any(found):
            raise _Wrong(f"it would be SWALLOWED, were there only one match. The function did not run. {_WRONG_FIND}")
        ruling = exact_json.dumps({"happened": has_run, "by": "test"})
        reply = control.ask("POST", f"/v1/operations/{operation['operation_id']}/resolve", ruling)
        return bool(reply["status"] != "refused")

    def _judge(self, runs: list[Run], effects: int | None) -> None:
        ran, by_operation = f"The function ran {_times(len(runs))}", dict[str, list[Run]]()
        for run in runs:
            by_operation.setdefault(run.operation_id, []).append(run)
        counted = "" if effects is None else f", and the provider has {effects} new effect{'s' * (effects != 1)}"
        standing = [each for _, each in self._operations() if each["status"] in ("succeeded", "pending")]
        if len(runs) > self._writes and (cause := self._cause_of_duplicate(by_operation, effects)):
            raise _Wrong(f"it was DUPLICATED. {ran}{counted}. {cause}")
        if effects is not None and effects > self._writes:
            raise _Wrong(f"it was DUPLICATED. {ran}{counted}. Does the function itself write more than once?")
        if any(each["operation_id"] not in by_operation for each in standing):
            raise _Wrong(f"it was SWALLOWED. {ran}{counted}, yet the ledger says that it is done. {_WRONG_FIND}")
        if len(standing) < self._writes:
            raise _Wrong(f"it never succeeded. {ran}{counted}. The last call gave: {self._last}")
        if effects is not None and effects < self._writes:
            raise _Wrong(
                f"it was SWALLOWED. {ran}{counted}, yet the ledger says that it is done. Does the function hide an "
                "error, or send a key of its own that the provider has seen before?"
            )

    def _cause_of_duplicate(self, by_operation: dict[str, list[Run]], effects: int | None) -> str | None:
        """None if each further run was a resend that the provider is known to dedupe."""
        if any(run.is_watched for runs in by_operation.values() for run in runs):
            return "The tool is only watched, so every call runs."
        operations = {each["operation_id"]: (control, each) for control, each in self._operations()}
        if len(by_operation) > self._writes:
            if any(each["status"] == "failed" for _, each in operations.values()):
                if not self._kit.stage.faults.struck:
                    return None  # It fails by itself, and a failed call may run again.
                return "An attempt that took effect was recorded as failed. Does `fails_on` cover a timeout?"
            return "The retry counted as a new write. Look at `identity` and `repeat`, and at the call's `request`."
        for operation_id, runs in by_operation.items():
            if len(runs) == 1:
                continue
            if len({run.key for run in runs}) > 1:
                return "It was sent again under another key, since its lookup did not find the first effect."
            events = _events_of(*operations[operation_id])
            reasons = [each["data"].get("reason", "") for each in events if each["type"] == "attempt"][1:]
            is_excess = effects is not None and effects > self._writes
            if not all(reasons):
                if effects is None or is_excess:
                    return "Its lookup did not find the first effect, so the ledger took that for absent."
            elif "idempotent" in reasons[0]:
                if is_excess:
                    return "The tool declares `idempotent`, and the provider is not."
            elif is_excess or (effects is None and not all(run.has_read_key for run in runs)):
                unread = "never reads" if not any(run.has_read_key for run in runs) else "may not pass on"
                return f"The tool declares `key_lifetime`, so it was sent again, but the function {unread} `op.key`."
        return None

    def _make(self, call: Callable[[], object]) -> None:
        """One call, with any approvals that it needs."""
        for approver in range(_APPROVERS_MAX):
            faults = self._kit.stage.faults
            was_armed = bool(faults.armed)
            try:
                self._last = self._awaited(call())
            except Crash as crash:
                self._last = crash
            except Exception as error:
                # A framework may wrap what the kit raised. Anything else is the test's own error.
                if not was_armed or faults.armed:
                    raise
                self._last = error
            if isinstance(self._last, Answer) and not self._last:
                self._last = self._last.error.message if self._last.error else self._last.message
            if not self._kit.stage.operations("status=awaiting_approval"):
                return self._kit.settle()
            self._kit.approve(by=f"approver {approver + 1}")

    def _caller(self, given: Arguments | Callable[[], object]) -> Callable[[], object]:
        if callable(given):
            return given
        if not isinstance(tool := self._given, LedgerTool):
            raise TypeError("Where the call is a function, `another` must be one too.")
        # With no wait: the items of a list, and all recovery, are run by `settle`.
        return lambda: tool.acall(given, wait=0) if self._loop else tool.call(given, wait=0)

    def _awaited(self, value: Any) -> Any:
        return self._loops.run(value, self._loop, lambda: True) if inspect.isawaitable(value) else value

    async def _note_loop(self) -> None:
        self._kit._note_loop()

    def _count(self) -> int | None:
        effects = self._options.get("effects")
        return None if effects is None else int(self._awaited(effects()))

    def _runs(self) -> list[Run]:
        runs = [run for run in self._kit.stage.faults.runs if not run.definition.is_read_only]
        return [run for run in runs if self._name is None or run.definition.is_named(self._name)]

    def _operations(self) -> list[tuple[Transport, Json]]:
        return [(control, each) for control, each in self._kit.stage.operations() if each["tool"] == self._name]


def _writes_in(call: object, arguments: Arguments) -> int:
    definition = call._client.definition_of(call.name) if isinstance(call, LedgerTool) else None
    if definition is None or definition.each is None:
        return 1
    given = exact_json.loads(arguments) if isinstance(arguments, str) else arguments or {}
    return len(given.get(definition.each, [None]))


def _events_of(control: Transport, operation: Json) -> list[Json]:
    return list(unless_refused(control.ask("GET", f"/v1/operations/{operation['operation_id']}"))["events"])


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
