"""Stopping sends in an incident, and going on afterwards."""

import json
from concurrent.futures import ThreadPoolExecutor

from support.case import LIST, PROVABLE, order
from support.ledger import eventually
from support.shop import ShopCase, token


def scopes(reply):
    return [(pause.get("tool"), pause.get("tenant")) for pause in reply.get("paused", [])]


class Scope(ShopCase):
    def setUp(self):
        super().setUp()
        read = {"read_only": True, "send": {"http": {"url": self.provider.url + "/order"}}}
        tokens = [
            token("root", "operator"),
            token("north", "operator", ["north"]),
            token("south", "auditor", ["south"]),
        ]
        self.ledger.configure({"refund": self.tool(), "credit": self.tool(), "read": read}, tokens=tokens)
        self.server = self.ledger.serve()

    def admin(self, action, token="root", status=200, **scope):
        return self.server.post("/v1/admin/" + action, scope, token=token, status=status)

    def stopped(self):
        """Tries a new write for each tool and tenant, and gives those that the provider did not get."""
        found = set()
        for tool in ["refund", "credit"]:
            for tenant in ["north", "south"]:
                count = len(self.provider.effects)
                answer = self.server.call(
                    order(str(count)), tool=tool, context={"tenant": tenant}, token="root", status=None
                )
                if len(self.provider.effects) == count:
                    self.assert_refused(answer, "paused")
                    found.add(f"{tool} {tenant}")
        return found

    def test_a_pause_covers_what_it_names(self):
        for scope, wanted in [
            ({"tool": "refund", "tenant": "north"}, {"refund north"}),
            ({"tool": "refund"}, {"refund north", "refund south"}),
            ({"tenant": "north"}, {"refund north", "credit north"}),
            ({}, {"refund north", "refund south", "credit north", "credit south"}),
        ]:
            with self.subTest(scope):
                self.assertEqual(scopes(self.admin("pause", **scope)), [(scope.get("tool"), scope.get("tenant"))])
                self.assertEqual(self.stopped(), wanted)
                self.assert_has(self.server.call({}, tool="read", token="root"), ok=True)
                self.assertEqual(scopes(self.admin("resume", **scope)), [])
        self.assertEqual(self.stopped(), set())

    def test_resume_makes_no_hole_in_a_wider_pause(self):
        self.admin("pause", tenant="north")
        self.assert_refused(self.admin("resume", tool="refund", tenant="north", status=409), "wrong_state")
        self.admin("pause", tool="refund", tenant="south")
        self.assertEqual(scopes(self.admin("resume", tool="refund")), [(None, "north")])
        self.assertEqual(self.stopped(), {"refund north", "credit north"})
        self.admin("pause", tool="credit")
        self.admin("resume")
        self.assertEqual(self.stopped(), set())

    def test_an_operator_of_one_tenant_reaches_no_further(self):
        self.admin("pause", "north", tenant="south", status=403)
        self.admin("pause", "north", note="Private to the north")
        self.assertEqual(self.stopped(), {"refund north", "credit north"})
        self.assertNotIn("paused", self.server.get("/v1/status", token="south"))
        self.assertNotIn("Private", str(self.server.get("/v1/events", token="south")))
        self.admin("resume", "north")
        self.assertEqual(self.stopped(), set())

    def test_an_operator_of_one_tenant_cannot_lift_a_pause_from_above_even_by_setting_it_again(self):
        for scope in [{"tenant": "north"}, {}]:
            with self.subTest(scope):
                self.admin("pause", **scope)
                for action in ["resume", "pause", "resume"]:
                    self.admin(action, "north", status=None, **scope)
                    self.assertLessEqual({"refund north", "credit north"}, self.stopped())
                self.admin("resume")

    def test_a_mistyped_or_empty_name_is_refused(self):
        self.assert_refused(self.admin("pause", tool="refnud", status=404), "unknown_tool")
        self.admin("pause", tools="refund", status=400)
        self.ledger.run("pause", "--tool", "refnud", status=1)
        self.assertEqual(self.stopped(), set())
        self.admin("pause", tool="refund")
        self.ledger.run("resume", "--tool", "", status=None)
        self.admin("resume", tenant="", status=None)
        self.assertEqual(self.stopped(), {"refund north", "refund south"})


class Holding(ShopCase):
    def held(self, answer):
        eventually(lambda: self.server.show(answer).get("paused"))

    def test_it_needs_no_server_and_is_on_record_in_the_status_and_the_metrics(self):
        done = self.ledger.call(order("A"))
        self.ledger.run("pause", "--tool", "refund", "--note", "Paid twice")
        self.assert_refused(self.ledger.call(order("B"), status=1), "paused")
        self.assertIn("Paid twice", self.ledger.run("status").stdout)
        server = self.ledger.serve()
        self.assert_has(server.call(order("A")), replayed=True, outcome_id="re_1")
        server.call(order("A"), repeat_of=done["operation_id"], status=409)
        self.assert_has(server.get("/v1/status")["paused"][0], tool="refund", by="ada", note="Paid twice")
        self.assertIn('opledger_paused{tenant="",tool="refund"} 1\n', server.get("/metrics"))
        self.ledger.run("resume", "--by", "Grace")
        self.assertRegex(server.get("/metrics"), r'\nopledger_paused\{tenant="",tool=""\} 0\n(?!opledger_paused)')
        admin = [event["data"] for event in server.get("/v1/events")["events"] if event["type"] == "admin"]
        self.assertEqual([(data["action"], data["by"]) for data in admin], [("pause", "ada"), ("resume", "Grace")])
        self.ledger.run("verify")
        self.assert_effects("A")

    def test_no_attempt_follows_the_pause_under_load(self):
        server = self.serve()
        server.token("caller")

        def keep_calling(caller):
            for number in range(100_000):
                if (answer := server.call(order(f"{caller}-{number}"), wait="2s", status=None))["status"] == "refused":
                    return answer["error"]["code"]

        with ThreadPoolExecutor(8) as pool:
            ends = pool.map(keep_calling, range(8))
            eventually(lambda: len(self.provider.effects) > 30)
            server.post("/v1/admin/pause")
            self.assertEqual(set(ends), {"paused"})
        server.stop()
        types = [json.loads(line)["type"] for line in self.ledger.run("export").stdout.splitlines()]
        self.assertEqual(types[: types.index("admin")].count("attempt"), len(self.provider.effects))

    def test_a_send_that_has_begun_ends_and_one_in_line_behind_it_waits(self):
        server = self.serve(provider={"concurrency": 1})
        self.provider.faults.append("hold")
        begun = server.call(order("A"), wait="0s", status=202)
        eventually(lambda: self.provider.effects)
        behind = server.call(order("B"), wait="0s", status=202)
        server.post("/v1/admin/pause")
        self.provider.release.set()
        server.await_status(begun, "succeeded")
        self.held(behind)
        server.stop()
        self.assert_effects("A")
        self.ledger.run("resume")
        self.ledger.serve().await_status(behind, "succeeded")
        self.assert_effects("A", "B")

    def test_a_call_whose_facts_were_being_read_is_not_sent(self):
        server = self.serve(facts=self.facts())
        self.provider.routes["GET /order"] = lambda exchange: (
            self.provider.release.wait() and exchange.reply(self.record)
        )
        with ThreadPoolExecutor(1) as pool:
            call = pool.submit(server.call, order("A"), status=409)
            eventually(self.reads)
            server.post("/v1/admin/pause")
            self.provider.release.set()
            self.assert_refused(call.result(), "paused")
        self.assert_effects()

    def test_an_approved_write_and_a_ruled_resend_wait_through_a_crash(self):
        server = self.serve(approval={"above": 500})
        doubt, waiting = self.in_doubt("A", "drop_before"), server.call(order("B", 501), status=202)
        server.post("/v1/admin/pause")
        self.rule(doubt, "resolve", happened=False, resend=True)
        self.rule(waiting, "approve")
        server = self.crash_and_restart()
        for answer in [doubt, waiting]:
            self.held(answer)
        self.assertIn("pause", server.call(order("B", 501), wait="300ms", status=202)["message"])
        self.assert_effects()
        server.post("/v1/admin/resume")
        for answer in [doubt, waiting]:
            self.assertNotIn("paused", server.await_status(answer, "succeeded"))
        self.assert_effects("A", "B")

    def test_lookups_and_polls_go_on(self):
        server = self.serve(lookup=LIST, outcome=PROVABLE["outcome"])
        self.provider.routes["GET /refunds"] = lambda exchange: exchange.reply({}, 500)
        self.provider.faults.extend(["drop_after", "pending"])
        answers = [server.call(order(name), wait="0s", status=202) for name in "AB"]
        eventually(lambda: len(self.provider.effects) == 2)
        server.post("/v1/admin/pause")
        self.provider.effects[1]["status"] = "succeeded"
        self.provider.routes["GET /refunds"] = self.provider.list_refunds
        for answer in answers:
            server.await_status(answer, "succeeded")
        self.assert_effects("A", "B")

    def test_a_key_that_expired_meanwhile_is_not_trusted(self):
        server = self.serve(provider={"key_lifetime": "4s"}, retry={"first_delay": "20ms", "review_after": "5s"})

        def pause_then_lose_the_reply(exchange):
            self.provider.commit(json.loads(exchange.body))
            server.post("/v1/admin/pause")

        self.provider.routes["POST /refunds"] = pause_then_lose_the_reply
        doubt = server.call(order("A"), wait="0s", status=202)
        # Reviewed no sooner than the key's end, which stands in for a clock.
        server.await_status(doubt, "needs_review")
        server.get(f"/v1/operations/{doubt['operation_id']}?wait=4s")
        server.post("/v1/admin/resume")
        self.assert_has(server.call(order("A"), wait="1s", status=202), status="needs_review")
        server.stop()
        self.assert_effects("A")

    def test_a_held_write_expires(self):
        server = self.serve(approval="always", retry={"expires_after": "500ms"})
        waiting = server.call(order("A"), status=202)
        server.post("/v1/admin/pause")
        self.rule(waiting, "approve")
        self.assert_has(server.await_status(waiting, "failed")["error"], code="expired")
        self.assert_effects()

    def test_a_worker_gets_no_send_task(self):
        server = self.server = self.ledger.serve()
        server.request("PUT", "/v1/tools/mail", {"identity": ["to"]})
        server.call({"to": "ada"}, tool="mail", wait="0s", status=202)
        server.post("/v1/admin/pause", {"tool": "mail"})
        self.assert_has(server.post("/v1/tasks", {"tools": ["mail"], "wait": "300ms"}), task=None)
        retry = server.call({"to": "ada"}, tool="mail", token=server.token("worker"), wait="300ms", status=202)
        self.assertNotIn("task", retry)
        server.post("/v1/admin/resume")
        self.assert_has(server.post("/v1/tasks", {"tools": ["mail"]})["task"], do="send")

    def test_renaming_a_tool_does_not_lift_its_pause(self):
        self.ledger.call(order("A"))
        self.ledger.run("pause", "--tool", "refund")
        self.ledger.configure({"repay": self.tool(formerly=["refund"])})
        for name in ["repay", "refund"]:
            self.assert_refused(self.ledger.call(order("B"), tool=name, status=1), "paused")
        self.assertEqual(scopes(self.ledger.json("status")), [("repay", None)])
        self.ledger.run("resume", "--tool", "repay")
        self.ledger.call(order("B"), tool="repay")
        self.assert_effects("A", "B")


class ByItself(ShopCase):
    def test_a_duplicate_effect_pauses_its_tool_and_no_other(self):
        self.ledger.configure({"refund": self.tool(pause_on=["duplicate_effect"], **PROVABLE), "credit": self.tool()})
        server = self.server = self.ledger.serve()
        answer = server.call(order("A"))
        self.provider.commit({"order": "A", "reference": answer["operation_id"]})
        self.rule(answer, "recheck")
        eventually(lambda: server.get("/v1/alerts")["alerts"])
        server = self.crash_and_restart()
        self.assert_refused(server.call(order("B"), status=409), "paused")
        self.assert_has(server.get("/v1/status")["paused"][0], tool="refund", token="pause_on")
        server.call(order("C"), tool="credit")
        self.ledger.run("resume", "--tool", "refund")
        server.call(order("B"))
        self.assert_effects("A", "A", "C", "B")

    def test_only_a_listed_cause_pauses_and_one_doubt_does_so_once(self):
        self.configure(pause_on=["duplicate_effect"])
        self.in_doubt("A")
        self.configure(pause_on=["needs_review"])
        self.in_doubt("B")
        self.assert_refused(self.ledger.call(order("C"), status=1), "paused")
        self.ledger.run("resume")
        self.ledger.call(order("B"), status=3)
        self.ledger.call(order("C"))
        self.assert_effects("A", "B", "C")
