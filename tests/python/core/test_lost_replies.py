"""Once the provider may have a write, no answer says that it was refused."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from support import Listener

from opledger import Ledger, Unavailable
from opledger.frameworks import answer_for_model

TOKEN = "a-token-for-the-client-tests"


def refusal(code):
    return {"ok": False, "status": "refused", "message": "Nothing was sent.", "error": {"code": code, "message": "No."}}


@contextlib.contextmanager
def serving(respond, tools=()):
    """`respond` gives a status and a body, or None to hang up. `tools` are those of the ledger's status."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"tools": list(tools)}).encode())

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            if reply := respond():
                self.send_response(reply[0])
                self.end_headers()
                self.wfile.write(json.dumps(reply[1]).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextlib.contextmanager
def ledger_that_writes_once(shop, first, second):
    """The first request makes a refund and gets the reply `first`; the next gets `second`."""

    def respond():
        if shop.effects:
            return second
        shop.refund("A1", 5)
        return first

    with serving(respond) as url, Ledger(url, TOKEN) as ledger:
        yield ledger


def test_a_ledger_that_is_killed_after_the_provider_got_the_write():
    effects = []
    with serving(lambda: effects.append(server.kill())) as provider:
        tokens = [{"name": "app", "token": TOKEN, "role": "caller"}]
        tools = {"pay": {"send": {"http": {"url": provider, "json": {}}}}}
        Path("opledger.yaml").write_text(json.dumps({"tokens": tokens, "tools": tools}))
        server = Listener(Path("server.log"), "serve")
        try:
            with Ledger(server.url, TOKEN, patience=0.1) as ledger:
                answer = answer_for_model(ledger.named("pay"), {}, "call_1", None)
        finally:
            server.kill()
    assert (answer.status, len(effects)) == ("unknown", 1)


@pytest.mark.parametrize("first", [None, (503, refusal("store_unavailable"))])
def test_a_refusal_of_the_clients_own_repeat_says_nothing_of_the_first_request(shop, first):
    with ledger_that_writes_once(shop, first, (403, refusal("forbidden"))) as ledger:
        answer = ledger.call("refund_order")
    assert (answer.status, shop.effects) == ("unknown", 1)
    assert "Nothing was sent" not in str(answer)


@pytest.mark.parametrize(
    "second",
    [
        (401, refusal("unauthorized")),
        (200, {"status": "ok", "answers": [refusal("overloaded")], "results": [], "items": []}),
    ],
)
def test_nor_does_a_refusal_of_a_repeated_turn(shop, second):
    with ledger_that_writes_once(shop, None, second) as ledger, pytest.raises(Unavailable, match="may have taken"):
        ledger.turn("anthropic", {})
    assert shop.effects == 1


def test_a_refusal_stays_one_if_no_request_was_acted_on():
    replies = iter([(503, refusal("overloaded")), (403, refusal("forbidden"))])
    with serving(lambda: next(replies)) as url, Ledger(url, TOKEN) as ledger:
        assert ledger.call("refund_order").error.code == "forbidden"
