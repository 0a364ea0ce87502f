"""Tools whose declarations change: renames, deploys, rollbacks and tenants."""

import contextlib
import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pytest
from support import Listener, Shop, define_refund, eventually, reaches

from opledger import Ledger, Unavailable

TOKEN = "a-token-for-the-client-tests"
Serve = Callable[[], Listener]
Reply = tuple[int, dict[str, Any]] | None


@pytest.fixture
def serve() -> Iterator[Serve]:
    tokens = [{"name": f"all{end}", "token": TOKEN + end, "role": "operator", "tenants": "all"} for end in ("", "2")]
    tokens += [{"name": name, "token": TOKEN + name, "role": "worker", "tenants": [name]} for name in ("a b", "c")]
    Path("opledger.yaml").write_text(json.dumps({"tokens": tokens}))
    with contextlib.ExitStack() as stack:

        def start() -> Listener:
            server = Listener(Path("server.log"), "serve")
            stack.callback(server.kill)
            return server

        yield start


@pytest.fixture
def short_polls(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("opledger.worker._POLL_SECONDS", 0.2)


def warnings_in(caplog: pytest.LogCaptureFixture, words: str = "is outdated") -> int:
    return sum(words in message for message in caplog.messages)


def revision_held(ledger: Ledger) -> str:
    return [event["data"]["revision"] for event in ledger.events() if event["type"] == "declaration"][-1]


def test_a_renamed_tool_finds_its_writes_after_a_restart(serve: Serve, shop: Shop) -> None:
    server = serve()
    with Ledger(server.url, TOKEN) as ledger:
        first = define_refund(ledger, shop)("A1", 5)
    server.kill()
    with Ledger(serve().url, TOKEN, autostart=False) as ledger:
        refund = define_refund(ledger, shop, name="refund", formerly=["refund_order"])
        assert ledger.call("refund_order", {"order_id": "A2", "amount": 5}).outcome_id == "re_2"
        again = refund("A1", 5)
        assert (again.replayed, again.operation_id, refund("A2", 5).replayed) == (True, first.operation_id, True)
        assert [tool["name"] for tool in ledger.tools("anthropic")] == ["refund"]
    assert shop.effects == 2


def test_a_renamed_tool_recovers_what_a_crash_left_under_its_old_name(ledger: Ledger, shop: Shop) -> None:
    subprocess.run([sys.executable, Path(__file__).with_name("application.py"), shop.url, "die"], check=False)

    @ledger.tool(identity=["order_id"], formerly=["refund_order"])
    def refund(op, order_id: str) -> object:
        return op.succeeded(shop.refund(order_id, 500, op.id)["id"])

    @refund.lookup
    def find(op, order_id: str) -> object:
        return [op.succeeded(each["id"]) for each in shop.refunds(order_id, op.id)]

    (left,) = ledger.operations()
    assert reaches(ledger, left["operation_id"], "succeeded")["outcome_id"] == "re_1"
    assert (refund("A1").outcome_id, shop.effects) == ("re_1", 1)


@pytest.mark.parametrize(("names", "effects"), [([], 2), (["order_id"], 1), (("/order_id",), 1)])
def test_ignore_case(ledger: Ledger, shop: Shop, names: list[str], effects: int) -> None:
    refund = define_refund(ledger, shop, ignore_case=names)
    assert (refund("Ab1", 5).ok, refund("aB1", 5).ok, shop.effects) == (True, True, effects)


@pytest.mark.usefixtures("short_polls")
def test_an_old_replica_does_not_loosen_approval_until_the_newer_one_has_gone(
    serve: Serve, shop: Shop, caplog: pytest.LogCaptureFixture
) -> None:
    url = serve().url
    with Ledger(url, TOKEN) as ledger:
        define_refund(ledger, shop)
        ledger.start()
        old_revision = revision_held(ledger)
    with Ledger(url, TOKEN) as newer, Ledger(url, TOKEN) as old:
        define_refund(newer, shop, approval="always")
        newer.start()
        refund = define_refund(old, shop)
        held = refund("A1", 5)
        assert (held.status, warnings_in(caplog)) == ("awaiting_approval", 1)
        # Long enough for the old replica to declare itself again, twice.
        time.sleep(2.5)
        assert (refund("A2", 5).status, warnings_in(caplog), shop.effects) == ("awaiting_approval", 1, 0)

        newer.close()
        with Ledger(url, TOKEN + "2") as approver:
            approver.approve(held.operation_id)
        reaches(old, held.operation_id, "succeeded")
        eventually(lambda: revision_held(old) == old_revision)
        assert (refund("A3", 5).status, warnings_in(caplog), shop.effects) == ("succeeded", 1, 2)


@pytest.mark.usefixtures("short_polls")
def test_a_running_worker_is_warned_once_for_each_deploy(
    serve: Serve, shop: Shop, caplog: pytest.LogCaptureFixture
) -> None:
    url = serve().url
    with Ledger(url, TOKEN) as old:
        define_refund(old, shop)
        old.start()
        old_revision = revision_held(old)
        for deploy in (1, 2):
            with Ledger(url, TOKEN) as newer:
                define_refund(newer, shop, approval="always")
                newer.start()
                eventually(lambda deploy=deploy: warnings_in(caplog) == deploy)
            eventually(lambda: revision_held(old) == old_revision)
        assert warnings_in(caplog) == 2


def test_a_notebook_goes_back_to_an_earlier_definition(
    ledger: Ledger, shop: Shop, caplog: pytest.LogCaptureFixture
) -> None:
    assert define_refund(ledger, shop)("A1", 5).ok
    assert define_refund(ledger, shop, approval="always")("A2", 5).status == "awaiting_approval"
    time.sleep(0.5)
    assert (define_refund(ledger, shop)("A3", 5).status, shop.effects, warnings_in(caplog)) == ("succeeded", 2, 0)


def test_tools_are_those_of_the_contexts_tenant(serve: Serve) -> None:
    url = serve().url
    for tenant, name in (("a b", "first"), ("c", "second")):
        with Ledger(url, TOKEN + tenant) as worker:
            worker.tool(lambda: 1, name=name)
            worker.start()
    with Ledger(url, TOKEN) as ledger:
        assert sorted(tool["name"] for tool in ledger.tools("anthropic")) == ["first", "second"]
        with ledger.context(tenant="a b"):
            assert [tool["name"] for tool in ledger.tools("anthropic")] == ["first"]


@contextlib.contextmanager
def scripted(respond: Callable[[str], Reply]) -> Iterator[tuple[Ledger, dict[str, list[Any]]]]:
    """A Ledger whose server is `respond`, and the bodies that each route was sent. None hangs up."""
    bodies: dict[str, list[Any]] = {"tools": [], "tasks": [], "calls": []}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            route = self.path.split("/")[2]
            bodies[route].append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            time.sleep(0.01)
            with contextlib.suppress(OSError):
                if reply := respond(route):
                    self.send_response(reply[0])
                    self.end_headers()
                    self.wfile.write(json.dumps(reply[1]).encode())

        def do_PUT(self) -> None:
            self.do_POST()

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            with Ledger(f"http://127.0.0.1:{server.server_port}", TOKEN, patience=0.3) as ledger:
                yield ledger, bodies
        finally:
            server.shutdown()


def test_a_refused_declaration_neither_stops_an_outdated_worker_nor_is_repeated_hotly(
    caplog: pytest.LogCaptureFixture,
) -> None:
    replies = iter([(200, {"revision": "r1"})])
    refusal = 409, {"status": "refused", "error": {"code": "wrong_state", "message": "No."}}
    poll = 200, {"task": None, "outdated": ["pay"]}
    with scripted(lambda route: next(replies, refusal) if route == "tools" else poll) as (ledger, bodies):
        ledger.tool(lambda: 1, name="pay")
        began = time.monotonic()
        eventually(lambda: len(bodies["tools"]) >= 4)
        assert time.monotonic() - began >= 2
    assert bodies["tasks"][-1]["revisions"] == {"pay": "r1"}
    assert (warnings_in(caplog), warnings_in(caplog, "cannot be declared")) == (1, 1)


def test_a_server_that_gives_no_revision_is_sent_none() -> None:
    with scripted(lambda _: (200, {"task": None})) as (ledger, bodies):
        ledger.tool(lambda: 1, name="pay")
        assert "revisions" not in eventually(lambda: bodies["tasks"])[0]


@pytest.mark.parametrize("is_outdated", [False, True])
def test_an_outdated_worker_does_not_repeat_a_call_whose_reply_was_lost(is_outdated: bool) -> None:
    replies = {
        "tools": (200, {"revision": "r1", "outdated": is_outdated}),
        "tasks": (200, {"task": None, "outdated": ["pay"] if is_outdated else []}),
    }
    with scripted(replies.get) as (ledger, bodies), pytest.raises(Unavailable, match="may have acted"):
        ledger.tool(lambda: 1, name="pay", repeat="never")()
    assert (len(bodies["calls"]) == 1) == is_outdated
