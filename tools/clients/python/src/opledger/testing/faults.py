"""The faults that a test has asked for, and the record of each function's real runs."""

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from ..attempt import Attempt
from ..definition import Definition
from ..errors import Crash
from ..foreign import is_interrupt
from ..op import Op

Fault: TypeAlias = Literal["lose_reply", "crash_before", "crash_after"]


class LostReply(TimeoutError, ConnectionError):
    """Takes the place of what a function gave, as if the provider's reply had never come."""


@dataclass
class Run:
    definition: Definition
    operation_id: str
    key: str
    is_watched: bool
    has_read_key: bool = False


class _NotingOp(Op):
    run: Run

    def __getattribute__(self, name: str) -> Any:
        if name == "key":
            self.run.has_read_key = True
        return super().__getattribute__(name)


class Faults:
    def __init__(self) -> None:
        self.armed: list[tuple[Fault, str | None]] = []
        self.runs: list[Run] = []
        self.struck: dict[str, Definition] = {}
        """By operation."""
        self.dead_tasks: set[str] = set()
        """By path. Nothing more is heard of these, as of a process that has died."""
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def around_send(self, attempt: Attempt) -> Iterator[None]:
        armed = self._take(attempt.definition)
        fault = armed[0] if armed else None
        if fault == "crash_before":
            raise self._strike(fault, attempt)
        self._note_run(attempt)
        try:
            yield
        except BaseException as error:
            if armed and (is_interrupt(error) or not isinstance(error, Exception)):
                self.armed.insert(0, armed)
            elif fault:
                raise self._strike(fault, attempt) from error
            raise
        if fault:
            raise self._strike(fault, attempt)

    def _take(self, definition: Definition) -> tuple[Fault, str | None] | None:
        with self._lock:
            for armed in self.armed:
                if definition.is_named(armed[1]) if armed[1] else not definition.is_read_only:
                    self.armed.remove(armed)
                    return armed
        return None

    def _note_run(self, attempt: Attempt) -> None:
        run = Run(attempt.definition, attempt.op.id, attempt.op.key, attempt.is_watched)
        self.runs.append(run)
        if type(attempt.op) is Op:
            attempt.op = _NotingOp(**vars(attempt.op))
            attempt.op.run = run

    def _strike(self, fault: Fault, attempt: Attempt) -> BaseException:
        self.struck[attempt.op.id] = attempt.definition
        if fault == "lose_reply":
            return LostReply(f"The test kit lost the reply to {attempt.definition.name}.")
        self.dead_tasks.add(attempt.path)
        return Crash(f"The test kit crashed {fault.removeprefix('crash_')} {attempt.definition.name} ran.")
