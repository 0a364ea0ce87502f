"""Talking to providers: odd replies, paged lookups, commands and permission checks."""

import json
import re
import sys
from pathlib import Path

from support.case import LIST, PROVABLE, Case, order
from support.ledger import eventually


def endless(exchange):
    exchange.send_response(200)
    exchange.end_headers()
    while True:
        exchange.wfile.write(b"[0]," * 16384)


class Replies(Case):
    def test_a_reply_that_cannot_be_read_is_a_doubt_and_never_a_resend(self):
        server = self.ledger.serve()
        replies = {
            "huge": lambda exchange: exchange.reply({"padding": "x" * (16 << 20), "id": "re_1"}),
            "endless": endless,
            "html": lambda exchange: exchange.reply(b"<html>Welcome</html>"),
            "binary": lambda exchange: exchange.reply(bytes(range(256)), 502),
            "deep": lambda exchange: exchange.reply(b"[" * 1_000_000),
            "cut": lambda exchange: exchange.reply(b'{"id": "re_1"}', headers={"Content-Length": 100}),
            "redirect": lambda exchange: exchange.reply({}, 307, {"Location": "/refunds"}),
            "not http": lambda exchange: exchange.wfile.write(b"220 ready\r\n"),
        }
        for name, reply in replies.items():
            with self.subTest(name):
                self.provider.routes["POST /refunds"] = reply
                for _ in range(2):
                    self.assert_has(server.call(order(name), status=202), status="needs_review")
        self.assertEqual(len(self.provider.requests), len(replies))
        peak_kib = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]
        self.assertLess(int(peak_kib), 300 << 10)
        self.assert_has(server.get("/v1/verify"), ok=True)

    def test_default_verdicts(self):
        server = self.ledger.serve()
        wanted = dict.fromkeys([400, 401, 402, 403, 404, 405, 410, 413, 415, 422], "failed")
        wanted |= dict.fromkeys([408, 409, 500, 502, 503, 504], "needs_review") | {429: "succeeded"}
        for http_status, status in wanted.items():
            self.provider.faults.append(http_status)
            self.assert_has(server.call(order(str(http_status)), status=None), status=status)
        self.assert_effects("429")

    def test_a_rule_comes_before_the_defaults(self):
        rule = {"status": 409, "when": {"/error/code": "refused"}, "verdict": "failed", "message": "/error/code"}
        self.configure(send=self.tool()["send"] | {"rules": [rule]})
        self.provider.faults.append(409)
        self.assert_has(self.ledger.call(order("A"), status=1)["error"], message="refused")

    def test_a_webhook_brings_a_pending_outcome_forward(self):
        webhook = {"secret": "s3cret", "outcome_id": "/id"}
        self.configure(**PROVABLE, webhook=webhook, retry={"first_delay": "1h", "max_delay": "1h"})
        server = self.ledger.serve()
        self.provider.faults.append("pending")
        answer = server.call(order("A"), status=202)
        self.provider.effects[0]["status"] = "succeeded"
        server.post("/v1/webhooks/refund/wrong", {"id": "re_1"}, token="", status=404)
        server.post("/v1/webhooks/refund/s3cret", {"id": "re_1"}, token="")
        server.await_status(answer, "succeeded")


class Paging(Case):
    """The lost refund is on the third page, so a lookup that stops early would send it again."""

    def lose_a_reply(self, pages, list_page):
        self.configure(**PROVABLE | {"lookup": LIST | {"pages": pages}})
        for number in range(5):
            self.provider.commit(order(f"other {number}"))
        self.provider.routes["GET /refunds"] = list_page
        self.provider.faults.append("drop_after")
        self.server = self.ledger.serve()
        return self.server.call(order("A"), wait="0s", status=202)

    def page(self, start):
        end = int(start or 0) + 2
        return self.provider.effects[end - 2 : end], end if end < len(self.provider.effects) else None

    def assert_found(self, answer):
        self.assert_has(self.server.await_status(answer, "succeeded"), outcome_id="re_6", attempts=1)
        self.assertEqual(len(self.provider.effects), 6)

    def assert_no_evidence(self, answer, complaint):
        def lookups():
            return [event["data"] for event in self.server.show(answer)["events"] if event["type"] == "lookup"]

        eventually(lambda: len(self.provider.seen("GET /refunds")) >= 8 and lookups())
        self.assertIn(complaint, lookups()[0]["error"])
        self.assert_has(self.server.show(answer), status="unknown", attempts=1)

    def test_single(self):
        self.assert_found(self.lose_a_reply("single", self.provider.list_refunds))

    def test_link_header(self):
        def list_page(exchange):
            data, end = self.page(exchange.query.get("from"))
            links = '</refunds>; rel="first"' + (f', </refunds?from={end}>; rel="next"' if end else "")
            exchange.reply({"data": data}, headers={"Link": links})

        self.assert_found(self.lose_a_reply("link_header", list_page))

    def test_cursor(self):
        def list_page(exchange):
            data, end = self.page(exchange.query.get("page", "").removeprefix("a+b=&"))
            exchange.reply({"data": data, "next": end and f"a+b=&{end}"})

        self.assert_found(self.lose_a_reply({"cursor": "/next", "param": "page"}, list_page))

    def test_more_and_after(self):
        def list_page(exchange):
            data, end = self.page(exchange.query.get("after", "").removeprefix("re_"))
            exchange.reply({"data": data, "has_more": bool(end)})

        self.assert_found(self.lose_a_reply({"more": "/has_more", "after": "/id", "param": "after"}, list_page))

    def test_a_page_that_fails(self):
        answer = self.lose_a_reply(
            {"cursor": "/next", "param": "page"},
            lambda exchange: exchange.reply({"data": [], "next": "2"}, 500 if exchange.query else 200),
        )
        self.assert_no_evidence(answer, "500")

    def test_pages_that_go_round(self):
        pages = {"cursor": "/next", "param": "page"}
        answer = self.lose_a_reply(pages, lambda exchange: exchange.reply({"data": [], "next": "again"}))
        self.assert_no_evidence(answer, "do not come to an end")

    def test_a_link_to_another_server_is_not_followed(self):
        other = type(self.provider)()
        self.addCleanup(other.close)
        link = {"Link": f'<{other.url}/refunds>; rel="next"'}
        answer = self.lose_a_reply("link_header", lambda exchange: exchange.reply({"data": []}, headers=link))
        self.assert_no_evidence(answer, "another server")
        self.assertEqual(other.requests, [])

    def test_a_lookup_of_one_object_proves_absence_by_its_status(self):
        lookup = {"http": {"url": "/by-reference/${op.id}"}, "absent": [404]}
        self.configure(**PROVABLE | {"lookup": lookup})
        self.provider.faults.append("drop_before")
        self.assert_has(self.ledger.show(self.ledger.call(order("A"))), attempts=2)
        self.assert_effects("A")


class Commands(Case):
    PROGRAM = (sys.executable, "-S", str(Path(__file__).parent / "support/refund_command.py"))

    def sent(self):
        return [json.loads(line) for line in (self.ledger.folder / "sent.jsonl").read_text().splitlines()]

    def test_a_command_gets_the_call_as_data(self):
        self.configure(send={"command": self.PROGRAM}, outcome=None)
        arguments = order("$(touch ran) ${env.USER} é")
        for _ in range(2):
            answer = self.ledger.call(arguments, "--actor", "u_1")
            self.assert_has(answer, outcome_id="line_1")
        (job,) = self.sent()
        self.assert_has(job, do="send", arguments=arguments, operation_id=answer["operation_id"])
        self.assert_has(job["context"], tenant="default", actor="u_1")

    def test_a_crash_is_a_doubt_that_a_lookup_command_settles(self):
        self.configure(send={"command": self.PROGRAM}, outcome=None)
        answer = self.ledger.call(order("A", reason="crash"), status=3)
        self.assert_has(answer, status="needs_review")
        self.configure(send={"command": self.PROGRAM}, lookup={"command": self.PROGRAM}, outcome=None)
        self.assert_has(self.ledger.serve().await_status(answer, "succeeded"), outcome_id="line_1")
        self.assertEqual(len(self.sent()), 1)

    def test_a_command_that_hangs_or_floods_is_a_doubt(self):
        for command in [["sleep", "600"], ["yes"]]:
            self.configure(send={"command": command}, timeout="300ms")
            self.assert_has(self.ledger.call(order(command[0]), status=3), status="needs_review")

    def test_a_program_that_is_missing_did_nothing(self):
        self.configure(send={"command": ["./absent"]}, retry={"max_attempts": 2, "first_delay": "10ms"})
        self.assertIn("absent", self.ledger.call(order("A"), status=1)["error"]["message"])


class Authorize(Case):
    def test_only_a_clear_yes_allows_and_replays_are_asked_too(self):
        self.configure(authorize={"http": {"url": "/may"}})
        server = self.ledger.serve()
        for status in [403, 500, 302]:
            self.provider.routes["POST /may"] = lambda exchange, status=status: exchange.reply({}, status)
            self.assert_refused(server.call(order("A"), status=403), "forbidden")
        self.assert_effects()
        self.provider.routes["POST /may"] = lambda each: each.reply({}, 200 if "owner" in each.body else 403)
        server.call(order("A"), context={"actor": "owner"})
        asked = {"tool": "refund", "arguments": order("A"), "context": {"tenant": "default", "actor": "owner"}}
        self.assertEqual(json.loads(self.provider.seen("POST /may")[-1].body), asked)
        self.assertNotIn("re_1", json.dumps(server.call(order("A"), context={"actor": "stranger"}, status=403)))
        self.assert_effects("A")

    def test_a_command_allows_by_its_exit_status(self):
        self.configure(authorize={"command": ["grep", "-q", '"actor":"owner"']})
        self.assert_refused(self.ledger.call(order("A"), "--actor", "stranger", status=1), "forbidden")
        self.ledger.call(order("B"), "--actor", "owner")
        self.assert_effects("B")
