"""Finds the user's turn that a call belongs to, from the conversation so far."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ..answers import Json

# What stands in a history for a result that never came: an unsettled answer of the ledger's, or a framework's notice.
_STAND_IN = re.compile(
    r'\{"ok":false,"status":"(awaiting_approval|queued|sending|unknown|needs_review)"'
    r"|Tool call \S+ with id \S+ was cancell?ed"
    r"|Tool '.*' timed out after "
)


@dataclass(frozen=True)
class Message:
    """One step of a conversation. A model's message with tool calls is an "assistant", then a "call" for each."""

    role: Literal["user", "assistant", "call", "result"]
    text: str = ""
    """Of a user's message or a result. It is never stored."""
    id: str | None = None
    """For a call and its result, the call's id. For another message, an id only if it is the same in every run."""
    tool: str | None = None
    arguments: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Call:
    """One call by a model. Give as much as the framework knows."""

    arguments: Mapping[str, Any]
    """The model's own, with nothing that the framework injects: they are stored."""
    id: str | None = None
    thread: str | None = None
    history: Sequence[Message] = ()
    run: object = None
    """What the `context` function is given."""
    ends_turn: bool = False
    """Whether the framework gives this tool's result to the user, with no answer by the model after it."""
    is_resumed: bool = False
    """Whether the call comes from a saved run, so that it may have been made long ago."""


@dataclass(frozen=True)
class Turn:
    name: str
    is_certain: bool
    """Otherwise another turn may have this name: one in another conversation, or one whose history was trimmed."""


@dataclass
class _Turn:
    name: str
    follows_id: bool
    calls: list[tuple[Message, bool]] = field(default_factory=list)
    """Each with whether the model got its outcome."""
    past_calls: int = 0
    """How many of them come before a later message."""
    ends_in_result: bool = False


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def turn_of(asked: Call, is_equal: Callable[[str | None, Json], bool], has_actor: bool) -> Turn | None:
    """The turn that the call counts in. `is_equal` says whether another call is the same as this one."""
    has_thread = asked.thread is not None
    if not (turns := _turns_in(asked.history, is_anonymous=not (has_thread or has_actor))):
        return None

    def outcomes_of(calls: list[tuple[Message, bool]]) -> list[bool]:
        return [was_told for call, was_told in calls if is_equal(call.tool, dict(call.arguments or {}))]

    # The present turn's own calls do not end a carry, or a second retry in it would count in another turn.
    carried = None
    for turn in turns[:-1]:
        if outcomes := outcomes_of(turn.calls):
            # A crash may have come between the result and the answer. Only for one turn, since a graph may end so.
            was_cut_off = turn.ends_in_result and turn is turns[-2] and not asked.ends_turn
            carried = None if outcomes[-1] and not was_cut_off else carried or turn
    turn = carried or turns[-1]
    is_repeat = asked.is_resumed or bool(outcomes_of(turn.calls[: turn.past_calls]))
    return Turn(turn.name, has_thread and (turn.follows_id or is_repeat))


def _turns_in(history: Sequence[Message], is_anonymous: bool) -> list[_Turn]:
    """A turn is named by what it follows. If nothing is kept of a failed run, "try again" takes its message's place."""
    turns: list[_Turn] = []
    texts, anchor, has_answered = "", None, False
    open_calls: dict[str | None, int] = {}
    for message in history:
        if turns and message.role in ("user", "result"):
            turns[-1].past_calls = len(turns[-1].calls)
        if message.role == "user":
            if not turns or (has_answered and not open_calls):
                # An id outlasts the trimming of older messages. Only their own words tell anonymous users apart.
                turns.append(_Turn(digest(anchor or texts, message.text if is_anonymous else None), bool(anchor)))
            texts = digest(texts, message.text)
            has_answered, open_calls = False, {}
        elif turns and message.role == "result":
            if (place := open_calls.pop(message.id, None)) is not None:
                turns[-1].calls[place] = (turns[-1].calls[place][0], not _STAND_IN.match(message.text))
        elif turns:
            has_answered = True
            if message.role == "call":
                open_calls[message.id] = len(turns[-1].calls)
                turns[-1].calls.append((message, False))
        if turns and message.role != "user":
            turns[-1].ends_in_result = message.role == "result"
        if message.role == "assistant":
            anchor = message.id
    return turns
