"""One protected tool: asks the ledger about each call, runs the caller's own function, and reports."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .. import exact_json
from ..answers import Answer, Json, answer_without_ledger
from ..attempt import INTERRUPTED, Attempt, excerpt, log, text_of
from ..client import Client
from ..context import Context, current_context, use_context
from ..errors import Unavailable
from ..loops import in_thread
from ..sockets import Line
from ..watched import WatchedAttempt
from .notices import advise_on_exception, advise_on_value, say_once
from .rules import ProtectedDefinition
from .schemas import as_number, numbers_in
from .turns import Call, Turn, digest, turn_of

if TYPE_CHECKING:
    from .adapter import Adapter, ToolInfo


@dataclass(frozen=True)
class Result:
    """What to give the model."""

    value: Any
    """The function's own value; a stored result, with a note; or the ledger's answer, as JSON text."""
    answer: Answer | None = None
    """None if the function ran for this call."""
    approval: Json | None = None
    """If the write awaits approval: its `operation_id`, `tool` and `message`, for the framework's pause."""

    @property
    def is_error(self) -> bool:
        """Never for a doubt, since models answer an error by trying again."""
        return self.answer is not None and self.answer.status in ("refused", "failed", "denied")


@dataclass(frozen=True)
class _Origin:
    """The thread and turn of a call, and the application's context for it."""

    context: Context
    thread: str | None
    turn: Turn | None


# A tool may run an agent of its own, whose "user" is the outer model. Its writes count in the outer user's turn.
_outer: ContextVar[_Origin | None] = ContextVar("opledger.origin", default=None)


class Guard:
    """Stands between a framework and one tool's function. `Adapter.wrap` is given one."""

    def __init__(
        self,
        adapter: "Adapter[Any]",
        tool: "ToolInfo",
        definition: ProtectedDefinition,
        client: Client,
        context: Context | Callable[[Any], Context | None] | None,
    ) -> None:
        self._adapter = adapter
        self._tool = tool
        self._numbers = numbers_in(tool.schema or {})
        self._definition = definition
        self._client = client
        self._context = context

    def run(self, call: Call, function: Callable[[Mapping[str, Any]], object]) -> Result:
        """Calls `function` in this thread if the ledger says so, once at most. What it raises passes through.

        It is given `call.arguments` itself, or the operation's arguments if those are worded otherwise.
        """
        origin, body = self._read_unless_watched(call)
        with self._client.loops.blocking():
            attempt = self._ask(body, Line(), None)
        if isinstance(attempt, Answer):
            return self._result_of(attempt)
        try:
            with self._running(attempt, origin):
                value = function(self._arguments_for(attempt, call))
        except Exception as error:
            self._report_error(attempt, error, Line())
            raise
        self._report_value(attempt, self._judge(attempt, value), Line())
        return Result(value)

    async def arun(self, call: Call, function: Callable[[Mapping[str, Any]], Awaitable[object]]) -> Result:
        """As `run`, in this task. A cancellation reaches `function`, and is a doubt if that has begun."""
        origin, body = self._read_unless_watched(call)
        loop = self._client.loops.note_running()
        attempt = await in_thread(lambda line: self._ask(body, line, loop), self._give_back)
        if isinstance(attempt, Answer):
            return self._result_of(attempt)
        try:
            with self._running(attempt, origin):
                value = await function(self._arguments_for(attempt, call))
        except Exception as error:
            raised = error
            await in_thread(lambda line: self._report_error(attempt, raised, line))
            raise
        report = self._judge(attempt, value)
        await in_thread(lambda line: self._report_value(attempt, report, line))
        return Result(value)

    def _read_unless_watched(self, call: Call) -> tuple[_Origin, str | Exception]:
        """What cannot be read or written stops only a tool that is protected."""
        try:
            return self._read(call)
        except Exception as error:
            if not self._client.calls.is_watched(self._definition.name):
                raise
            return _Origin(current_context(), call.thread, None), error

    def _read(self, call: Call) -> tuple[_Origin, str]:
        with use_context(self._adapter.context_in(call.run)):
            context = current_context(self._context(call.run) if callable(self._context) else self._context)
        terms, outer = self._terms_in(call.arguments), _outer.get()
        if outer is not None and outer.turn is not None:
            origin = _Origin(context, outer.thread, outer.turn)
        else:
            turn = turn_of(
                call,
                lambda tool, other: tool == self._tool.name and self._terms_in(other) == terms,
                has_actor=bool(context.get("actor")),
            )
            origin = _Origin(context, call.thread, turn)
        members = {"tool": self._definition.name, "arguments": self._spelled(call.arguments), "call_id": call.id}
        given = {name: value for name, value in members.items() if value is not None}
        return origin, exact_json.dumps({**given, **self._ids_of(origin)}, lenient=True)

    def _ids_of(self, origin: _Origin) -> Json:
        context = origin.context.copy()
        if not context.get("actor") and origin.thread is None:
            say_once(
                "A protected tool was called with no thread and no actor, so equal calls for two users may count as "
                "one write. Give %s, or give `protect` a `context` with the `actor`.",
                self._adapter.thread_setting,
            )
        elif not context.get("actor") and not self._definition.needs_real_actor:
            context["actor"] = f"thread:{origin.thread}"
        if context.get("request") or origin.turn is None:
            return {"context": context}
        context["request"] = f"turn:{digest(origin.context.get('actor'), origin.thread, origin.turn.name)}"
        return {"context": context, "guessed_request": not origin.turn.is_certain}

    def _spelled(self, arguments: Mapping[str, Any]) -> Json:
        spelled = {name: as_number(value) if name in self._numbers else value for name, value in arguments.items()}
        as_sent: Json = exact_json.loads(exact_json.dumps(spelled, lenient=True))
        return as_sent

    def _terms_in(self, arguments: Mapping[str, Any]) -> Json:
        values = self._spelled({**self._definition.defaults, **arguments})
        return {name: values[name] for name in values.keys() - self._definition.ignored if values[name] is not None}

    def _arguments_for(self, attempt: Attempt, call: Call) -> Mapping[str, Any]:
        # The operation's are what was approved, and what its key was first used with.
        is_same = isinstance(attempt, WatchedAttempt) or attempt.arguments == self._spelled(call.arguments)
        return call.arguments if is_same else dict(exact_json.with_floats(attempt.arguments))

    def _ask(self, body: str | Exception, line: Line, loop: asyncio.AbstractEventLoop | None) -> Answer | Attempt:
        try:
            got = self._client.calls.ask(self._definition, body, None, line, loop)
        except Unavailable as error:
            log.error("A call to %s was not answered. %s", self._tool.name, error)
            return answer_without_ledger()
        if isinstance(got, WatchedAttempt):
            got.begin()
        return got

    def _abandon(self, attempt: Attempt, report: Json) -> None:
        if isinstance(attempt, WatchedAttempt):
            self._client.watcher.abandon(attempt, report)
        else:
            self._client.runner.abandon(attempt, report)

    def _give_back(self, attempt: Answer | Attempt) -> None:
        if isinstance(attempt, Attempt):
            self._abandon(attempt, attempt.suspended("The call was cancelled before the function began."))

    @contextlib.contextmanager
    def _running(self, attempt: Attempt, origin: _Origin) -> Iterator[None]:
        token = _outer.set(origin)
        try:
            with use_context(origin.context), attempt.running():
                yield
        except Exception:
            raise
        except BaseException as error:
            # A cancellation or an exit must not wait for the ledger.
            self._abandon(attempt, self._verdict_on(attempt, error))
            raise
        finally:
            _outer.reset(token)

    def _verdict_on(self, attempt: Attempt, error: BaseException) -> Json:
        try:
            if self._adapter.is_interrupt(error):
                return attempt.suspended(INTERRUPTED)
            if isinstance(error, self._definition.fails_on) or self._adapter.is_refusal(self._tool, error):
                return attempt.op.failed(text_of(error)).to_json()
            if isinstance(error, Exception) and not isinstance(attempt, WatchedAttempt):
                advise_on_exception(self._definition.name, error)
            return attempt.op.unknown(text_of(error)).to_json()
        except Exception:
            # With no report, the heartbeats would keep the attempt alive for ever.
            log.exception("The exception from %s cannot be read.", self._tool.name)
            return attempt.op.unknown(type(error).__name__).to_json()

    def _judge(self, attempt: Attempt, value: object) -> Json:
        """Never raises: the function has run, and the model is to get its value."""
        try:
            fails_if, stored = self._definition.fails_if, self._adapter.stored(self._tool, value)
            if fails_if is not None and fails_if(value):
                text = stored if isinstance(stored, str) else exact_json.dumps(stored, lenient=True)
                return attempt.op.failed(excerpt(text)).to_json()
            return attempt.report_of(stored)
        except Exception as error:
            log.exception("It is not known whether %s took effect: its result cannot be judged.", attempt.op.id)
            return attempt.op.unknown(f"The result cannot be judged. {text_of(error)}").to_json()

    def _report_error(self, attempt: Attempt, error: Exception, line: Line) -> None:
        if isinstance(attempt, WatchedAttempt):
            self._client.watcher.finish(attempt, self._verdict_on(attempt, error))
        else:
            self._client.runner.finish(attempt, self._verdict_on(attempt, error), line, is_heard=False)

    def _report_value(self, attempt: Attempt, report: Json, line: Line) -> None:
        if isinstance(attempt, WatchedAttempt):
            self._client.watcher.finish(attempt, report)
            return
        answer = self._client.runner.finish(attempt, report, line, is_heard="value" in report)
        if "value" in report and answer.status == "needs_review":
            advise_on_value(self._definition.name)

    def _result_of(self, answer: Answer) -> Result:
        if answer.ok:
            return Result(self._adapter.replayed(exact_json.with_floats(answer.result), answer.message), answer)
        approval = {"operation_id": answer.operation_id, "tool": self._tool.name, "message": answer.message}
        return Result(str(answer), answer, approval if answer.status == "awaiting_approval" else None)
