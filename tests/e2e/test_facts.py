"""What the shop's own system says of an order decides whether it may be refunded."""

import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from support.case import PROVABLE, order
from support.ledger import eventually
from support.shop import CAP, ShopCase


class Caps(ShopCase):
    def test_racing_refunds_stop_at_the_total_and_a_crash_makes_no_room(self):
        server = self.serve(facts=self.facts(), limits=[CAP], identity=["order", "reason"], ignore=None)
        server.token("caller")
        with ThreadPoolExecutor(12) as pool:
            list(pool.map(lambda n: server.call(order("A", 3000, reason=str(n)), status=None), range(12)))
        self.assert_paid(3000, 3000, 3000, 3000)
        server = self.crash_and_restart()
        self.assert_refused(server.call(order("A", 1, reason="more"), status=422), "limit_exceeded")
        server.call(order("B", 12000, reason="all of another order"))

    def test_each_new_write_gets_the_bound_of_its_moment(self):
        server = self.serve(facts=self.facts(), limits=[CAP])
        server.call(order("A", 8000))
        server.call(order("A", 4001), status=422)
        self.record["total"] = 12001
        server.call(order("A", 4001))
        self.assert_paid(8000, 4001)

    def test_a_count_and_a_threshold_from_the_facts(self):
        self.record = {"lines": 2, "policy": {"unasked": 100}}
        limits = [{"per": "resource", "max_count": "${facts.lines}"}]
        server = self.serve(facts=self.facts(), limits=limits, approval={"above": "${facts.policy.unasked}"})
        for amount, status in [(100, 200), (101, 202), (1, 422)]:
            server.call(order("A", amount), status=status)
        del self.record["policy"]
        self.assert_has(server.call(order("B", 1), status=202), status="awaiting_approval")
        self.assert_paid(100)

    def test_a_total_is_an_exact_decimal(self):
        self.record = b'{"total": 0.3}'
        server = self.serve(facts=self.facts(), limits=[CAP])
        for amount, status in [(0.1, 200), (0.2, 200), (0.001, 422)]:
            server.call(order("A", amount), status=status)
        self.record = b'{"total": 9007199254740993}'
        server.call(order("B", 9007199254740994), status=422)
        server.call(order("B", 9007199254740993))


class Reading(ShopCase):
    def test_they_are_read_once_for_a_write_and_are_on_record(self):
        server = self.serve(facts=self.facts(), **PROVABLE)
        self.provider.faults.append("drop_before")
        answer = server.call(order("A"))
        self.record["state"] = "changed"
        self.assert_has(server.call(order("A")), replayed=True)
        shown = self.crash_and_restart().show(answer)
        self.assert_has(shown, attempts=2, facts={"total": 12000, "state": "delivered"})
        self.assertEqual([e["data"]["facts"] for e in shown["events"] if e["type"] == "facts"], [shown["facts"]])
        self.assertEqual([read.query for read in self.provider.seen("GET /order")], [{"id": "A"}])
        self.assertIn("delivered", self.ledger.run("show", answer["operation_id"]).stdout)

    def test_duplicates_that_race_while_they_are_read_are_one_write(self):
        server = self.serve(facts=self.facts(), limits=[CAP])
        release = threading.Event()
        self.addCleanup(release.set)
        self.provider.routes["GET /order"] = lambda exchange: release.wait() and exchange.reply(self.record)
        server.token("caller")
        with ThreadPoolExecutor(8) as pool:
            answers = pool.map(lambda _: server.call(order("A", 8000)), range(8))
            eventually(self.reads)
            release.set()
            self.assertEqual({answer["outcome_id"] for answer in answers}, {"re_1"})
        self.assert_paid(8000)

    def test_require_compares_with_the_call(self):
        require = {"/state": ["delivered", "shipped"], "/customer": "${context.actor}", "/id": "${args.order}"}
        self.record |= {"customer": "u_1", "id": "A"}
        server = self.serve(facts=self.facts(require=require))
        for name, context in [("A", {"actor": "u_2"}), ("A", {}), ("B", {"actor": "u_1"})]:
            self.assert_refused(server.call(order(name), context=context, status=422), "precondition_failed")
        self.assertEqual(self.ledger.ids(), [])
        self.assertEqual(sum(event["type"] == "refusal" for event in server.get("/v1/events")["events"]), 3)
        server.call(order("A"), context={"actor": "u_1"})
        self.assert_effects("A")

    def test_an_order_with_no_customer_is_not_that_of_a_call_with_no_actor(self):
        server = self.serve(facts=self.facts(require={"/customer": "${context.actor}"}))
        for customer in [{}, {"customer": None}, {"customer": ""}]:
            with self.subTest(customer):
                self.record = {"total": 1, **customer}
                self.assert_refused(server.call(order(str(customer)), status=422), "precondition_failed")
        self.assert_effects()

    def test_no_misleading_reply_lets_a_refund_through(self):
        rules = [{"when": {"/deleted": True}, "verdict": "absent"}]
        server = self.serve(facts=self.facts(rules=rules), limits=[CAP])
        unread, absent = (503, "facts_unavailable"), (422, "precondition_failed")
        for reply, status, (refusal, code) in [
            ({"total": 12000, "error": "The replica is stale."}, 200, unread),
            ({"total": 12000, "ok": False}, 200, unread),
            (b"The total is 12000.", 200, unread),
            (b'{"total": 12000', 200, unread),
            (b"", 200, unread),
            ([{"total": 12000}], 200, unread),
            ({}, 200, unread),
            *[({"total": total}, 200, unread) for total in [None, "", "plenty", "12,000", "Infinity", True, [12000]]],
            (b'{"total": 1e999999999}', 200, unread),
            ({"total": 12000, "padding": "x" * 5_000_000}, 200, unread),
            *[({"total": 12000}, status, unread) for status in [202, 206, 302, 401, 403, 429, 500]],
            *[({"total": 12000}, status, absent) for status in [404, 410]],
            ({"total": 12000, "deleted": True}, 200, absent),
        ]:
            with self.subTest(reply=str(reply)[:60], status=status):
                self.provider.routes["GET /order"] = lambda exchange, r=reply, s=status: exchange.reply(r, s)
                self.assert_refused(server.call(order(f"A{self.reads()}"), status=refusal), code)
        self.provider.routes["GET /order"] = lambda exchange: exchange.reply({"total": -12000})
        self.assert_has(server.call(order("A0"), status=None), status="refused")
        self.assert_paid()
        self.provider.routes["GET /order"] = lambda exchange: exchange.reply(self.record)
        self.assert_has(server.call(order("A0")), status="succeeded", replayed=False)

    def test_an_order_system_that_hangs_up_or_never_answers(self):
        server = self.serve(facts=self.facts(), timeout="300ms")
        for route in [lambda _: None, lambda _: self.provider.release.wait()]:
            self.provider.routes["GET /order"] = route
            self.assert_refused(server.call(order("A"), status=503), "facts_unavailable")
        self.assert_paid()

    def test_a_command_reads_them(self):
        script = self.ledger.folder / "facts.py"
        self.configure(facts={"command": [sys.executable, "facts.py"]}, limits=[CAP])
        for program, code in [
            ("print('null')", "precondition_failed"),
            ("print('{\"total\": 499}')", "limit_exceeded"),
            ("print('{\"total\": 500}'); exit(1)", "facts_unavailable"),
            ("print('It is 500.')", "facts_unavailable"),
            ("", "facts_unavailable"),
        ]:
            with self.subTest(program):
                script.write_text(program)
                self.assert_refused(self.ledger.call(order("A"), status=1), code)
        script.write_text("""print('{"total": 500, "task": %s}' % input())""")
        self.assert_has(
            self.ledger.show(self.ledger.call(order("A")))["facts"]["task"], do="facts", arguments=order("A")
        )
        self.assert_paid(500)

    def test_a_credential_that_the_reply_quotes_is_not_stored(self):
        self.ledger.env["ORDERS_TOKEN"] = secret = "Zq8vXk2Lw9Rt5Yb7"
        facts = self.facts()
        facts["http"]["headers"] = {"Authorization": "Bearer ${env.ORDERS_TOKEN}"}
        self.provider.routes["GET /order"] = lambda exchange: exchange.reply({"as": exchange.headers["Authorization"]})
        server = self.serve(facts=facts)
        self.assertIn("[secret]", server.show(server.call(order("A")))["facts"]["as"])
        self.assertEqual(self.ledger.files_holding(secret), [])

    def test_erase_and_prune_take_the_facts_and_the_approvers_note(self):
        server = self.serve(facts=self.facts(), approval="always", limits=[CAP])
        for name, address, note, drop in [
            ("A", "Xq7Zk2Vw9Lp4", "Jm3Rt8Yb5Nc1", lambda answer: self.ledger.run("erase", answer["operation_id"])),
            ("B", "Hd6Fs0Gu2Ke8", "Wa9Pi4Oz7Tx3", lambda _: self.ledger.run("prune", "--before", "0s")),
        ]:
            self.record["address"] = address
            answer = server.call(order(name, 8000), status=202)
            self.rule(answer, "approve", note=note)
            server.await_status(answer, "succeeded")
            self.assertTrue(self.ledger.files_holding(address) and self.ledger.files_holding(note))
            drop(answer)
            said = json.dumps([server.show(answer), server.call(order(name, 8000)), server.get("/v1/export")])
            for private in [address, note]:
                self.assertEqual((self.ledger.files_holding(private), private in said), ([], False))
        self.ledger.run("verify")
        self.assert_refused(server.call(order("A", 4001), status=422), "limit_exceeded")


class AfterApproval(ShopCase):
    def waiting(self, **changes):
        facts = self.facts(require={"/state": "delivered"})
        return self.serve(self.notify, facts=facts, limits=[CAP], approval="always", **changes).call(
            order("A", 8000), status=202
        )

    def test_a_total_that_has_fallen_fails_the_write_and_frees_its_share(self):
        waiting = self.waiting()
        self.record["total"] = 7999
        self.rule(waiting, "approve")
        failed = self.server.await_status(waiting, "failed")
        self.assertEqual((failed["error"]["code"], failed["attempts"]), ("limit_exceeded", 0))
        self.assert_has(self.notice("late_outcome"), status="failed")
        self.server.call(order("A", 7999), status=202)
        self.assert_paid()

    def test_the_write_does_not_count_against_itself(self):
        waiting = self.waiting()
        self.record["total"] = 8000
        self.rule(waiting, "approve")
        self.assert_has(self.server.await_status(waiting, "succeeded"), facts=self.record)
        self.assert_paid(8000)

    def test_it_waits_for_unreadable_facts_through_a_crash(self):
        waiting = self.waiting()
        self.record = b"Down for maintenance."
        self.rule(waiting, "approve")
        eventually(lambda: self.reads() >= 4)
        self.assert_has(self.crash_and_restart().show(waiting), status="queued", attempts=0)
        self.record = {"total": 12000, "state": "charged_back"}
        self.assert_has(self.server.await_status(waiting, "failed")["error"], code="precondition_failed")
        self.assert_paid()

    def test_it_expires_if_they_stay_unreadable(self):
        waiting = self.waiting(retry={"first_delay": "20ms", "max_delay": "100ms", "expires_after": "500ms"})
        self.record = b"Down for maintenance."
        self.rule(waiting, "approve")
        self.assert_has(self.server.await_status(waiting, "failed")["error"], code="expired")
        self.assert_paid()

    def test_a_write_that_a_pause_held_goes_by_the_facts_after_the_pause(self):
        waiting = self.waiting()
        self.ledger.run("pause")
        self.rule(waiting, "approve")
        eventually(lambda: self.server.show(waiting).get("paused"))
        self.crash_and_restart()
        self.record["state"] = "charged_back"
        self.ledger.run("resume")
        self.assert_has(self.server.get(f"/v1/operations/{waiting['operation_id']}?wait=50s"), status="failed")
        self.assert_paid()


class FromWorkers(ShopCase):
    def setUp(self):
        super().setUp()
        self.server = self.ledger.serve()
        facts = {"caller": True, "require": {"/state": "delivered"}}
        keys = {"identity": ["order", "amount"], "resource": "order:${args.order}", "amount": "${args.amount}"}
        self.server.request("PUT", "/v1/tools/credit", keys | {"facts": facts, "limits": [CAP]})

    def ask(self, amount):
        answer = self.server.call(order("A", amount), tool="credit", token=self.server.token("worker"), status=202)
        self.assert_has(answer["task"], do="facts", arguments=order("A", amount))
        return answer

    def report(self, answer, report, status):
        return self.server.post("/v1/tasks/" + answer["task"]["id"], report, status=status)

    def test_the_send_task_follows_only_good_facts(self):
        for report, status, code in [
            ({"facts": None}, 422, "precondition_failed"),
            ({"facts": {"state": "lost", "total": 500}}, 422, "precondition_failed"),
            ({"facts": {"state": "delivered", "total": 499}}, 422, "limit_exceeded"),
            ({"facts": {"state": "delivered"}}, 503, "facts_unavailable"),
            ({"error": "The database is away."}, 503, "facts_unavailable"),
        ]:
            with self.subTest(report):
                refusal = self.report(self.ask(500), report, status)
                self.assert_refused(refusal, code)
                self.assertNotIn("task", refusal)
                self.assert_has(self.server.show(refusal), status="failed", attempts=0)
        sending = self.report(self.ask(500), {"facts": {"state": "delivered", "total": 500}}, 202)
        self.assert_has(sending["task"], do="send")
        self.report(sending, {"verdict": "succeeded"}, 200)
        self.assert_refused(self.report(self.ask(1), {"facts": self.record | {"total": 500}}, 422), "limit_exceeded")

    def test_facts_that_are_no_object_cannot_be_read(self):
        for amount, facts in enumerate([[], [self.record], "delivered"], 1):
            self.assert_refused(self.report(self.ask(amount), {"facts": facts}, 503), "facts_unavailable")

    def test_a_malformed_report_is_no_answer_to_the_call(self):
        asked = self.ask(500)
        for report in [{"verdict": "succeeded"}, {"wait": "0s"}]:
            with self.subTest(report):
                self.assertNotIn("operation_id", self.report(asked, report, 400))
        self.assert_has(self.report(asked, {"facts": self.record}, 202)["task"], do="send")
