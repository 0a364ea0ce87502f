"""Watching a tool, the report on its calls, and turning protection on over that history."""

import http.client
import json
import socket
from concurrent.futures import ThreadPoolExecutor

from support.case import PROVABLE, order
from support.description import check_exchange
from support.ledger import eventually
from support.shop import CAP, ShopCase, token

WATCH = {"watch": True}


class WatchCase(ShopCase):
    def would(self, answer):
        return self.server.show(answer)["would"]

    def reload(self, top=None, **changes):
        self.configure(top, **changes)
        self.server.post("/v1/admin/reload")

    def counts(self, query=""):
        return self.server.get("/v1/report" + query)["tools"]["refund"]

    def task_for(self, arguments):
        return self.server.call(arguments, token=self.server.token(), status=202)["task"]

    def run_function(self, arguments, **report):
        """Calls a tool whose function is the caller's, and reports how that went."""
        return self.server.post("/v1/tasks/" + self.task_for(arguments)["id"], report, status=None)


class Watching(WatchCase):
    def test_each_call_is_sent_once_and_has_what_protection_would_have_done(self):
        limits = [{"per": "resource", "max_amount": 5000}]
        server = self.serve(WATCH, identity=["order"], approval={"above": 1000}, limits=limits)
        calls = [
            order("A"),
            order("A"),
            order("B", 2000),
            order("C", 6000),
            order("D"),
            order("D", 499),
            order("E", ""),
        ]
        answers = [server.call(arguments) for arguments in calls]
        self.assert_effects(*"AABCDDE")
        self.assertEqual({(answer["status"], answer["replayed"]) for answer in answers}, {("succeeded", False)})
        self.assertEqual(
            [self.would(answer) for answer in answers],
            [
                {"action": "send"},
                {"action": "replay", "operation_id": answers[0]["operation_id"]},
                {"action": "ask_approval"},
                {"action": "refuse", "code": "limit_exceeded"},
                {"action": "send"},
                {"action": "refuse", "code": "conflict", "operation_id": answers[4]["operation_id"]},
                {"action": "refuse", "code": "invalid_arguments"},
            ],
        )
        self.assert_has(self.counts(), calls=7, sent=2, replayed=1, refused=3, approvals=1)

    def test_a_pause_facts_authorize_and_similar_stop_nothing(self):
        self.record["state"] = "lost"
        facts = self.facts(require={"/state": "delivered"})
        server = self.serve(WATCH, facts=facts, limits=[CAP], authorize={"command": ["false"]}, similar="10m")
        server.call(order("A", 50000))
        self.assert_has(self.would(server.call(order("A", 499))), action="refuse", code="similar")
        self.assertIn("a pause does not stop it", self.ledger.run("pause").stderr)
        server.call(order("B"))
        self.assert_paid(50000, 499, 500)
        self.assertEqual(self.reads(), 0)

    def test_equal_calls_do_not_wait_for_each_other(self):
        server = self.serve(WATCH)
        self.provider.faults.extend(["hold"] * 3)
        with ThreadPoolExecutor() as pool:
            answers = pool.map(server.call, [order("A")] * 3)
            eventually(lambda: len(self.provider.effects) == 3)
            self.provider.release.set()
        self.assertEqual(len({answer["operation_id"] for answer in answers}), 3)

    def test_a_failing_provider_gets_no_resend_and_no_lookup_even_after_a_crash(self):
        server = self.serve(WATCH, **PROVABLE)
        self.provider.faults.extend([429, 500, "drop_before", "drop_after"])
        statuses = [server.call(order(name), status=None)["status"] for name in "ABCD"]
        self.assertEqual(statuses, ["failed", "unknown", "unknown", "unknown"])
        server.kill()
        self.ledger.run("recover")
        self.assertEqual([request.route for request in self.provider.requests], ["POST /refunds"] * 4)
        self.assertEqual(len(self.ledger.ids("--outstanding", "watched_doubt")), 3)
        status = self.ledger.json("status")
        self.assert_has(status["unsettled"], unknown=0, needs_review=0)
        self.assertIsNone(status["oldest_doubt"])

    def test_every_item_of_a_list_is_sent_and_reported(self):
        send = {"http": {"url": "/refunds", "json": {"order": "${args.order}"}}}
        parameters = {"type": "object", "properties": {"order": {"type": "array"}, "amount": {"type": "number"}}}
        server = self.serve(WATCH, each="order", parameters=parameters, send=send, ignore=None)
        for orders in [["A", "B"], ["B", "C"]]:
            server.call(order(orders))
        self.assert_effects(*"ABBC")
        self.assert_has(self.counts(), calls=4, sent=3, replayed=1, refused=0)

    def test_only_a_watched_tool_is_marked_and_only_it_is_unprotected(self):
        for top, tools in [
            ({}, {"refund": self.tool(watch=True), "credit": self.tool()}),
            (WATCH, {"refund": self.tool(), "credit": self.tool(watch=False)}),
        ]:
            self.provider.effects.clear()
            self.ledger = self.new_ledger()
            self.ledger.configure(tools, **top)
            server = self.ledger.serve()
            for tool in [*tools] * 2:
                server.call(order(tool), tool=tool)
            self.assert_effects("refund", "refund", "credit")
            watched = {tool["name"]: tool["watched"] for tool in server.get("/v1/status")["tools"]}
            self.assertEqual(watched, {"refund": True, "credit": False})
            self.assertEqual(list(server.get("/v1/report")["tools"]), ["refund"])
            for command in ["check", "status"]:
                printed = self.ledger.run(command).stdout
                self.assertIn("refund: ONLY WATCHED", printed)
                self.assertNotIn("credit: ONLY WATCHED", printed)

    def test_a_worker_is_told_that_its_tool_is_watched(self):
        self.ledger.configure({}, **WATCH)
        self.server = self.ledger.serve()
        self.assert_has(self.server.request("PUT", "/v1/tools/refund", {"send": "caller"}), watched=True)
        tasks = [self.task_for(order("A")) for _ in range(2)]
        self.assertEqual([task["watched"] for task in tasks], [True, True])
        self.assertNotEqual(tasks[0]["operation_id"], tasks[1]["operation_id"])


class Protecting(WatchCase):
    def test_watched_writes_replay_and_count_towards_limits(self):
        limits = [{"per": "tenant", "max_amount": 1200}]
        server = self.serve(WATCH, limits=limits)
        first, _ = server.call(order("A")), server.call(order("B"))
        self.reload(limits=limits)
        self.assert_has(server.call(order("A")), replayed=True, operation_id=first["operation_id"])
        self.assert_refused(server.call(order("C"), status=None), "limit_exceeded")
        self.assertNotIn("would", server.show(server.call(order("C", 200))))
        self.assert_paid(500, 500, 200)

    def test_watched_doubts_are_then_looked_up_and_never_resent(self):
        server = self.serve(WATCH, **PROVABLE)
        self.provider.faults.extend(["drop_after", "drop_before"])
        made, lost = (server.call(order(name), status=202) for name in "AB")
        self.reload(**PROVABLE)
        server.await_status(made, "succeeded")
        server.await_status(lost, "failed")
        self.assertEqual(len(self.provider.seen("POST /refunds")), 2)

    def test_a_watched_doubt_does_not_hold_up_a_retry_that_has_already_succeeded(self):
        server = self.serve(WATCH)
        self.provider.faults.extend([500, None, 500])
        _, retry, alone = (server.call(order(name), status=None) for name in "AAB")
        self.reload()
        server.await_status(alone, "needs_review")
        self.assert_has(server.call(order("A")), replayed=True, operation_id=retry["operation_id"])
        server.call(order("A", 100))
        self.assert_refused(server.call(order("B", 100), status=None), "resource_busy")
        self.ledger.run("resolve", "--tool", "refund", "--error", "The provider answered 500", "--not-happened")
        server.call(order("B"))
        self.assert_effects(*"AAB")


class Report(WatchCase):
    def test_a_suggestion_shows_in_the_report_and_then_stops_the_duplicate(self):
        server = self.serve(WATCH)
        first, second = server.call(order("A", 5000)), server.call(order("A", 4999))
        [case] = server.get("/v1/report")["cases"]
        self.assert_has(case, kind="near_repeat", differs=["amount"])
        self.assertEqual(
            [case[side]["place"] for side in ["earlier", "call"]], [first["operation_id"], second["operation_id"]]
        )
        [narrower] = [each["lines"]["refund"] for each in case["suggestions"] if "identity" in each["lines"]["refund"]]
        self.assertEqual(narrower, {"identity": ["order"], "identity_version": 2})

        self.reload(WATCH, **narrower)
        self.assert_has(self.counts(), refused=1, near_repeats=0)
        self.reload(**narrower)
        server.call(order("B", 5000))
        self.assert_refused(server.call(order("B", 4999), status=None), "conflict")
        self.assert_paid(5000, 4999, 5000)

    def test_it_covers_the_tenants_tools_and_time_that_are_asked_for_and_allowed(self):
        server = self.serve({**WATCH, "tokens": [token("root", "operator"), token("north", "auditor", ["north"])]})
        for tenant in ["north", "north", "south"]:
            server.call(order("A"), context={"tenant": tenant}, token="root")
        self.assert_has(server.get("/v1/report", token="root")["tools"]["refund"], calls=3, replayed=1)
        for name, query, calls in [
            ("root", "tenant=south", 1),
            ("root", "tool=refund&since=1h", 3),
            ("root", "tool=credit", 0),
            ("root", "until=1h", 0),
            ("north", "", 2),
        ]:
            self.assertEqual(server.get("/v1/report?" + query, token=name)["calls"], calls, query)
        self.assertFalse(server.get("/v1/report?tenant=south", token="north", status=None).get("calls"))
        served = server.get("/v1/report?tenant=north", token="root")
        server.stop()
        self.assertEqual(self.ledger.json("report", "--tenant", "north"), served)
        self.assertEqual(len(self.provider.requests), 3)

    def test_erased_arguments_leave_it(self):
        server = self.serve(WATCH)
        answers = [server.call(order("A", reason=reason)) for reason in ["Ada's address", "again"]]
        self.assertIn("Ada's address", json.dumps(server.get("/v1/report")))
        self.ledger.run("erase", answers[0]["operation_id"])
        self.assertNotIn("Ada's address", json.dumps(server.get("/v1/report")))


class Errors(WatchCase):
    def fail_with(self, messages, **changes):
        self.ledger.configure({"refund": {"send": "caller", "identity": ["order"], **changes}})
        self.server = self.ledger.serve()
        return [self.run_function(order(message), verdict="unknown", message=message) for message in messages]

    def statuses(self, answers):
        return [self.server.show(answer)["status"] for answer in answers]

    def test_fails_on_takes_whole_words_at_the_beginning(self):
        answers = self.fail_with(["Declined: no funds", "DeclinedLater: 7", "Timeout: Declined"], fails_on=["Declined"])
        self.assertEqual(self.statuses(answers), ["failed", "needs_review", "needs_review"])

    def test_one_ruling_settles_the_doubts_with_one_error(self):
        answers = self.fail_with(["Declined: no funds", "Declined: stolen", "DeclinedLater: 7", "Timeout"])
        ruling = ["resolve", "--tool", "refund", "--error", "Declined", "--not-happened"]
        wanted = [answer["operation_id"] for answer in answers[:2]]
        self.assertCountEqual(self.ledger.json(*ruling, "--dry-run")["resolved"], wanted)
        self.assertEqual(self.statuses(answers), ["needs_review"] * 4)
        self.assertCountEqual(self.ledger.json(*ruling)["resolved"], wanted)
        self.ledger.run("resolve", "--tool", "refund", "--error", "Timeout", "--happened")
        self.assertEqual(self.statuses(answers), ["failed", "failed", "needs_review", "succeeded"])
        self.assert_has(self.run_function(order("Declined: stolen"), verdict="succeeded"), ok=True, replayed=False)
        self.ledger.run("resolve", "--tool", "refund", "--not-happened", status=2)


class ForTests(ShopCase):
    def start(self):
        """Gives a function that asks the server, over one connection that keeps it alive."""
        self.folder = self.new_ledger().folder
        self.process = self.ledger.start("serve", "--local", "--for-tests", "--store", self.folder)
        path = eventually(lambda: next((path for path in self.folder.iterdir() if path.is_socket()), None))
        connection = http.client.HTTPConnection("localhost")
        connection.sock = socket.socket(socket.AF_UNIX)
        self.addCleanup(connection.close)
        eventually(lambda: connection.sock.connect_ex(str(path)) == 0)

        def ask(target, body=None):
            connection.request("POST" if body else "GET", target, body and json.dumps(body))
            response = connection.getresponse()
            return json.load(response)

        return ask

    def test_its_ledger_is_in_memory_and_its_clock_moves(self):
        self.configure(repeat="2h")
        ask = self.start()
        status = ask("/v1/status")
        check_exchange("GET", "/v1/status", None, 200, "application/json", status)
        self.assertEqual(status["store"]["kind"], "memory")
        call = {"tool": "refund", "arguments": order("A")}
        for advance, effects in [("0s", 1), ("1h", 1), ("2h", 2)]:
            self.assert_has(ask("/v1/test/clock", {"advance": advance}), ok=True)
            self.assert_has(ask("/v1/calls", call), ok=True)
            self.assertEqual(len(self.provider.effects), effects)
        self.process.terminate()
        self.assertEqual(self.process.wait(), 0)
        self.assertFalse(self.ledger.store.exists())
        self.assert_has(self.start()("/v1/calls", call), ok=True, replayed=False)

    def test_a_real_store_has_no_clock_to_move_and_is_not_served_for_tests(self):
        server = self.serve()
        server.call(order("A"))
        server.post("/v1/test/clock", {"advance": "2h"}, status=404)
        server.stop()
        for words in [["--local", "--store", self.ledger.store], ["--local"], ["--store", "elsewhere"]]:
            self.assertNotEqual(self.ledger.run("serve", "--for-tests", *words, status=None).returncode, 0)
        self.assert_has(self.ledger.call(order("A")), replayed=True)
