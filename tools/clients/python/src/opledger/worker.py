"""Declares this process's tools, and takes their tasks in the background."""

import logging
import sys
import threading
import time
from dataclasses import dataclass, field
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
_REDECLARE_SECONDS_MIN = 1
_TASKS_AT_ONCE_MAX = 64


@dataclass
class _Declared:
    """A definition as it was sent, and what the ledger has made of it."""

    definition: Definition
    steps: int
    body: str
    revision: str | None = None
    """None if the configuration declares the tool, or the server has no revisions."""
    is_outdated: bool = False
    was_refused: bool = False
    redeclare_at: float = 0
    is_watched: bool = False

    def note(self, is_outdated: bool) -> None:
        if is_outdated and not self.is_outdated:
            self.was_refused = False
            log.warning(
                "This process's declaration of %s is outdated: another worker's holds, here too. This process goes on "
                "working under it, and declares its own again once that worker has gone.",
                self.definition.name,
            )
        self.is_outdated = is_outdated


@dataclass(eq=False)
class _Poll:
    revisions: dict[str, str | None]
    """Of each tool that it asks for."""
    line: Line = field(default_factory=Line)


class Worker:
    def __init__(self, transport: Transport, runner: Runner, definitions: dict[str, Definition]) -> None:
        self._transport = transport
        self._runner = runner
        self._definitions = definitions
        self._lock = threading.Lock()
        self._declared: dict[str, _Declared] = {}
        self._latest_poll = _Poll({})
        self._polls: set[_Poll] = set()
        self._timer: threading.Timer | None = None
        self._line = Line()
        self._slots = threading.Semaphore(_TASKS_AT_ONCE_MAX)
        self.said_watched: set[str] = set()
        """The tools of which the log last said that they are only watched."""

    def start_soon(self) -> None:
        """Not at once: the tool's lookup, and names that its function uses, may stand further down in its module."""
        if self._timer is not None:
            self._timer.cancel()
        self._timer = threading.Timer(_SETTLE_SECONDS, self._start_unattended)
        self._timer.daemon = True
        self._timer.start()

    def start(self, needed: str | None = None) -> None:
        """Declares what is new. Raises if the tool `needed` or its undo is refused, or with none named, if any is."""
        wanted = self._with_its_undo(needed)
        if wanted and all(self._is_declared(self._definitions[name]) for name in wanted):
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
            if needed is None or name in wanted:
                raise refusal

    def stop(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._line.hang_up()
        for poll in list(self._polls):
            poll.line.hang_up()

    def is_outdated(self, name: str) -> bool:
        """Whether another worker's declaration held when the ledger last said."""
        return name in self._declared and self._declared[name].is_outdated

    def declared_names(self) -> list[str]:
        return list(self._declared)

    def is_watched(self, name: str) -> bool:
        """The tool's own option holds only until the ledger has spoken: a replica must not lift another's rules."""
        definition, declared = self._definitions[name], self._declared.get(name)
        if definition.watch and definition.is_read_only:  # The ledger calls no read watched.
            return True
        if declared is not None and (declared.definition is definition or definition.watch is None):
            return declared.is_watched
        return bool(definition.watch)

    def ask_if_watched(self, name: str) -> bool:
        is_watched = bool(self._put(self._declared[name], once=True).get("watched"))
        self.note_watched(name, is_watched)
        return is_watched

    def note_watched(self, name: str, is_watched: bool) -> None:
        declared = self._declared[name]
        declared.is_watched = is_watched
        if is_watched and name not in self.said_watched:
            self.said_watched.add(name)
            log.warning("%s is ONLY WATCHED, not protected: every call runs, duplicates too.", name)
        elif not is_watched and name in self.said_watched:
            self.said_watched.discard(name)
            log.warning("%s is not watched any more: the declaration that holds in the ledger protects it.", name)

    def _level(self, level: int) -> int:
        """Where nothing is protected, there is no recovery to miss, and the calls give their own warning."""
        return logging.DEBUG if all(map(self.is_watched, list(self._definitions))) else level

    def _with_its_undo(self, name: str | None) -> list[str]:
        """The ledger calls an undo with no caller, so it must know that tool before the write is made."""
        if name is None:
            return []
        undo = self._definitions[name].undo_tool
        return [name, undo] if undo is not None and undo in self._definitions else [name]

    def _is_declared(self, definition: Definition) -> bool:
        declared = self._declared.get(definition.name)
        return declared is not None and declared.definition is definition and declared.steps == len(definition.steps)

    def _declare(self, definition: Definition) -> None:
        if self._is_declared(definition):
            return
        name = definition.name
        declared = _Declared(definition, len(definition.steps), exact_json.dumps(definition.declaration()))
        reply = self._put(declared)
        # A notebook has gone back to an earlier definition, and this process's own polls keep the later one alive.
        if reply.get("outdated") and self._hang_up_on_others(name, reply["revision"]):
            reply = self._put(declared)
        declared.revision = reply.get("revision")
        declared.is_outdated = self.is_outdated(name)
        declared.note(bool(reply.get("outdated")))
        declared.is_watched = bool(reply.get("watched"))
        self._declared[name] = declared
        self.note_watched(name, declared.is_watched)

    def _put(self, declared: _Declared, line: Line | None = None, once: bool = False) -> Json:
        path = f"/v1/tools/{quote(declared.definition.name, safe='')}?revision=true"
        reply = self._transport.ask("PUT", path, declared.body, line=line, once=once)
        # The configuration declares it, and its terms hold.
        return reply if reply.get("runs_in_caller") else unless_refused(reply)

    def _hang_up_on_others(self, name: str, revision: str) -> bool:
        others = [poll for poll in list(self._polls) if poll.revisions.get(name) not in (None, revision)]
        for poll in others:
            poll.line.hang_up()
        return bool(others)

    def _start_unattended(self) -> None:
        while any(_is_being_imported(definition) for definition in list(self._definitions.values())):
            if self._line.hung_up.wait(_SETTLE_SECONDS):
                return
        while not self._line.hung_up.is_set() and threading.current_thread() is self._timer:
            try:
                return self.start()
            except Unavailable as error:
                if not self._line.hung_up.wait(_RETRY_SECONDS):
                    log.log(self._level(logging.WARNING), "Recovery has not started yet. %s", error)
            except Refused as error:
                return log.log(self._level(logging.ERROR), "%s", error)

    def _poll_declared(self) -> None:
        revisions = {name: declared.revision for name, declared in self._declared.items()}
        if revisions != self._latest_poll.revisions or self._latest_poll.line.hung_up.is_set():
            self._latest_poll = poll = _Poll(revisions)
            self._polls.add(poll)
            threading.Thread(target=self._keep_polling, args=(poll,), name="opledger worker", daemon=True).start()

    def _keep_polling(self, poll: _Poll) -> None:
        request: Json = {"tools": list(poll.revisions), "wait": spelled(_POLL_SECONDS)}
        # A server that gives no revisions refuses the key.
        if revisions := {name: revision for name, revision in poll.revisions.items() if revision is not None}:
            request["revisions"] = revisions
        body = exact_json.dumps(request)
        try:
            # One that has been replaced is left to end by itself, since hanging up could lose a task on its way here.
            while poll is self._latest_poll and not self._line.hung_up.is_set():
                try:
                    self._follow_revisions(poll, self._take_task(body, poll.line))
                except LedgerError as error:
                    if poll.line.hung_up.wait(_RETRY_SECONDS):
                        return
                    log.log(self._level(logging.WARNING), "Cannot take recovery tasks for now. %s", error)
        except HungUp:
            return
        finally:
            self._polls.discard(poll)

    def _take_task(self, body: str, line: Line) -> set[str]:
        """Gives the tools that the ledger calls outdated."""
        self._slots.acquire()
        task, asked_at = None, time.monotonic()
        try:
            reply = unless_refused(self._transport.ask("POST", "/v1/tasks", body, wait=_POLL_SECONDS, line=line))
            task = reply["task"]
        finally:
            if task is None:
                self._slots.release()
        if task is not None:
            threading.Thread(target=self._work, args=(task, asked_at), name="opledger task", daemon=True).start()
        return set(reply.get("outdated", ()))

    def _follow_revisions(self, poll: _Poll, outdated: set[str]) -> None:
        with self._lock:
            if poll is not self._latest_poll:
                return
            for name, declared in self._declared.items():
                declared.note(name in outdated)
                # Polls that bring tasks can end many times a second.
                if declared.is_outdated and time.monotonic() >= declared.redeclare_at:
                    self._redeclare(declared, poll.line)
            self._poll_declared()

    def _redeclare(self, declared: _Declared, line: Line) -> None:
        try:
            # Only once: a retry could reach a restarted ledger before the newer worker has shown that it is alive.
            reply = self._put(declared, line, once=True)
            if not reply.get("outdated"):
                self.note_watched(declared.definition.name, bool(reply.get("watched")))
        except Refused as error:
            if not declared.was_refused:
                log.warning("%s cannot be declared again. %s", declared.definition.name, error)
            declared.was_refused = True
        except Unavailable:
            pass  # The next poll will say so.
        else:
            declared.revision = reply.get("revision")
            declared.note(bool(reply.get("outdated")))
        declared.redeclare_at = time.monotonic() + _REDECLARE_SECONDS_MIN

    def _work(self, task: Json, asked_at: float) -> None:
        try:
            with self._runner.busy():
                self._runner.carry_out_alone(task, asked_at)
        finally:
            self._slots.release()


def _is_being_imported(definition: Definition) -> bool:
    modules = (sys.modules.get(getattr(step.function, "__module__", "")) for step in definition.steps.values())
    return any(getattr(getattr(module, "__spec__", None), "_initializing", False) for module in modules)
