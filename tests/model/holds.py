"""The configurations of holds.pml that spin searches, and the bugs that it must find when they are planted."""

from exhaustive import Bug, Model

SWITCHES = ["HOLD", "THREE", "FINAL", "RELEASE", "REQUEST", "ASK", "PERSON", "APPROVAL", "QUICK"]

CONFIGURATIONS = {
    "hold": "HOLD FINAL RELEASE PERSON",
    "hold-approval": "HOLD FINAL RELEASE APPROVAL",
    "hold-asked": "HOLD ASK PERSON QUICK",
    "hold-two-confirms": "HOLD THREE FINAL ASK QUICK",
    "hold-in-request": "HOLD REQUEST QUICK",
    "hold-in-request-released": "HOLD FINAL RELEASE REQUEST PERSON QUICK",
    "request": "REQUEST QUICK",
    "request-two-planners": "REQUEST FINAL",
    "request-person": "REQUEST PERSON QUICK",
    "request-asked": "REQUEST FINAL ASK QUICK",
    "request-approval": "REQUEST FINAL APPROVAL QUICK",
    "request-of-three": "REQUEST THREE FINAL QUICK",
}
SLICE = ["hold", "request"]

BUGS = [
    Bug(
        "undo-a-confirmed-hold",
        "hold-in-request-released",
        "confirmed_is_never_released",
        "state == succeeded -> op.undo",
        "false -> op.undo",
    ),
    Bug(
        "confirm-a-hold-that-is-being-undone",
        "hold-asked",
        "confirmed_is_never_released",
        " && !is_being_undone",
        "",
    ),
    Bug("release-beside-the-ledger", "hold", "released_at_most_once", ":: no_other_undo ->", ":: true ->"),
    Bug("overlook-a-callers-release", "hold", "released_at_most_once", "; the_hold.undo_id = subject", ""),
    Bug(
        "confirm-and-lapse-without-compare-and-swap",
        "hold",
        "confirm_or_lapse",
        "nodes[i].expects & (records)",
        "false",
        in_slice=True,
    ),
    Bug(
        "lapse-while-a-confirm-is-in-doubt",
        "hold",
        "confirm_or_lapse",
        "op.hold == held && is_late ->\n    op.hold = lapsed",
        "op.hold != lapsed && op.hold != confirmed && is_late ->\n    op.hold = lapsed",
    ),
    Bug(
        "know-a-confirm-only-by-the-holds-state",
        "hold-asked",
        "no_release_under_an_open_confirm",
        ":: state && state != succeeded",
        ":: op.hold == confirming",
    ),
    Bug("keep-a-hold-for-an-undone-confirm", "hold-asked", "settles", "-> the_hold.undo = waiting", "-> skip"),
    Bug("sleep-on-after-a-failed-confirm", "hold", "settles", "state == held || the_hold.undo", "the_hold.undo"),
    Bug(
        "admit-without-expecting-the-marker",
        "request",
        "nothing_stays",
        "was_read = was_read | MARKER",
        "skip",
        in_slice=True,
    ),
    Bug("admit-under-an-old-state", "request", "nothing_stays", "; new_versions(EVERYTHING)", ""),
    Bug(
        "leave-a-write-to-be-approved",
        "request-approval",
        "unsent_is_dropped",
        ":: is_unsent(op) ->",
        ":: op.status == queued ->",
    ),
    Bug(
        "undo-a-write-in-doubt",
        "request",
        "settled_before_undone",
        "op.status == succeeded -> take_back()",
        "op.status == succeeded || op.status == unknown -> take_back()",
    ),
    Bug(
        "pass-over-a-failed-undo",
        "request",
        "newest_first",
        "(op.undo == done || op.undo == cannot)",
        "(op.undo == done || op.undo == cannot || op.undo == failed)",
        in_slice=True,
    ),
    Bug("pass-the-turn-on-before-having-it", "request-of-three", "newest_first", "(!op.after && (", "(("),
    Bug("wake-the-earlier-write-only-once", "request-person", "settles", "later.then = true", "skip"),
    Bug(
        "forget-the-marking-after-a-crash",
        "request",
        "nothing_stays",
        "-> drop_decision(node); drop_list(node)",
        "-> drop_decision(node); me.unmarked = 0",
    ),
]

HOLDS = Model("holds.pml", "holds.pml", SWITCHES, CONFIGURATIONS, SLICE, BUGS)
