"""The ledger's answers, as typed values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from . import exact_json

Json: TypeAlias = dict[str, Any]

Status: TypeAlias = Literal[
    "awaiting_approval",
    "queued",
    "sending",
    "unknown",
    "needs_review",
    "pending",
    "succeeded",
    "failed",
    "denied",
    "reversed",
    "refused",
]


@dataclass(frozen=True)
class Problem:
    code: str
    message: str
    fields: tuple[str, ...] = ()


@dataclass(frozen=True)
class Answer:
    """What is known of a call. It is true only if the write succeeded, and its `str` is the JSON for a model."""

    ok: bool
    status: Status
    message: str
    replayed: bool = False
    operation_id: str | None = None
    outcome_id: str | None = None
    result: Any = None
    error: Problem | None = None
    ignored_changes: tuple[str, ...] = ()
    found: bool | None = None
    source: str | None = None
    read_at: str | None = None
    json: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    lapses_at: str | None = None
    """For an open hold: confirm it before this time, in RFC 3339."""
    items: "tuple[Answer, ...]" = ()
    """For a tool with `each`: every item's own answer, in order. Some may be `ok` though this answer is not."""
    item: Any = None
    """In `items`: the item that this answers."""
    unrecorded: bool = False
    """For a watched tool: this is the function's own word, since the ledger has not confirmed it."""

    @classmethod
    def read(cls, body: Mapping[str, Any]) -> "Answer":
        error = body.get("error")
        return cls(
            ok=body["ok"],
            status=body["status"],
            message=body["message"],
            replayed=body.get("replayed", False),
            operation_id=body.get("operation_id"),
            outcome_id=body.get("outcome_id"),
            result=body.get("result"),
            error=Problem(error["code"], error.get("message", ""), tuple(error.get("fields", ()))) if error else None,
            ignored_changes=tuple(body.get("ignored_changes", ())),
            found=body.get("found"),
            source=body.get("source"),
            read_at=body.get("read_at"),
            # A task holds the idempotency key and a secret, which no model may see.
            json={name: value for name, value in body.items() if name != "task"},
            lapses_at=body.get("lapses_at"),
            items=tuple(cls.read(item) for item in body.get("items", ())),
            item=body.get("item"),
            unrecorded=body.get("unrecorded", False),
        )

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return exact_json.dumps(self.json)


def answer_without_ledger(operation_id: str | None = None) -> Answer:
    """For when the ledger went away, so that nothing can be said of the write."""
    message = (
        "The ledger cannot be reached, so it is not known whether this took effect. "
        "Repeat exactly this call later to learn the outcome, and make no different call for it."
    )
    known = {"operation_id": operation_id} if operation_id else {}
    return Answer.read({"ok": False, "status": "unknown", **known, "message": message})


@dataclass(frozen=True)
class UndoneWrite:
    """One write in an `UndoReport`. `status` is the write's, and `state` says how far its undoing has come."""

    operation_id: str
    tool: str
    status: Status
    state: Literal["waiting", "running", "done", "cannot", "failed"]
    reason: str | None
    undo_operation_id: str | None

    @classmethod
    def read(cls, body: Json) -> "UndoneWrite":
        undo = body["undo"]
        write = (body["operation_id"], body["tool"], body["status"])
        return cls(*write, undo["state"], undo.get("reason"), undo.get("operation_id"))


@dataclass(frozen=True)
class UndoReport:
    """How far an undo has come, with the newest write first. It is true only if none of the writes stands."""

    ok: bool
    status: Literal["undone", "incomplete", "undoing", "needs_review"]
    message: str
    request: str | None
    operation_id: str | None
    operations: tuple[UndoneWrite, ...]
    json: Json = field(repr=False, compare=False)

    @classmethod
    def read(cls, body: Json) -> "UndoReport":
        writes = tuple(UndoneWrite.read(write) for write in body["operations"])
        subject = (body.get("request"), body.get("operation_id"))
        return cls(body["ok"], body["status"], body["message"], *subject, writes, body)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return exact_json.dumps(self.json)


@dataclass(frozen=True)
class Turn:
    """The calls in one model response, run. Append `items` to the conversation: the model's output, then `results`."""

    status: Literal["ok", "no_calls", "refusal", "incomplete"]
    answers: list[Answer]
    results: list[Any]
    items: list[Any]
    unhandled: list[Json]
    reason: str | None

    @classmethod
    def read(cls, body: Json) -> "Turn":
        return cls(
            status=body["status"],
            answers=[Answer.read(answer) for answer in body["answers"]],
            results=exact_json.with_floats(body["results"]),
            items=exact_json.with_floats(body["items"]),
            unhandled=exact_json.with_floats(body.get("unhandled", [])),
            reason=body.get("reason"),
        )


@dataclass(frozen=True)
class Check:
    """Whether the record backs what a model said. `status` and `object` are for a typed final answer."""

    ok: bool
    checks: list[Json]
    omitted: list[Any]
    status: str | None
    object: Any
    json: Json = field(repr=False, compare=False)

    @classmethod
    def read(cls, body: Json) -> "Check":
        checks, omitted = body.get("checks", []), body.get("omitted", [])
        return cls(body["ok"], checks, omitted, body.get("status"), body.get("object"), body)

    def __bool__(self) -> bool:
        return self.ok
