"""Running sums, several approvers, the approver's role, and how a decision gets back to the conversation."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from support.case import order
from support.description import ROUTES
from support.shop import ShopCase, token

PEOPLE = {"tokens": [token("shop", "caller"), token("root", "operator"), *(token(n, "approver") for n in "abc")]}


class Sums(ShopCase):
    def test_racing_refunds_go_unasked_only_up_to_the_threshold(self):
        server = self.serve(approval={"above": 1000, "per": "tenant"})
        server.token("caller")
        with ThreadPoolExecutor(20) as pool:
            answers = list(pool.map(lambda n: server.call(order(str(n), 250), status=None), range(20)))
        self.assertCountEqual([each["status"] for each in answers], ["succeeded"] * 4 + ["awaiting_approval"] * 16)
        self.crash_and_restart().call(order("more", 1), status=202)
        self.server.call(order("more", 1), context={"tenant": "north"})
        self.assert_paid(250, 250, 250, 250, 1)

    def test_an_actors_sum_leaves_out_failures_and_denials_and_gains_nothing_from_a_negative_amount(self):
        server = self.serve(approval={"above": 1000, "per": "actor"})
        ada = {"context": {"actor": "ada"}}
        self.provider.faults.append(400)
        self.assert_has(server.call(order("A", 900), **ada), status="failed")
        self.rule(server.call(order("B", 1001), status=202, **ada), "deny")
        server.call(order("C", 900), **ada)
        server.call(order("D", -100), **ada)
        waiting = server.call(order("E", 1), status=202, **ada)
        self.assertIn("reason", server.show(waiting)["events"][0]["data"])
        server.call(order("F", 1000), context={"actor": "bob"})
        self.assert_effects("C", "D", "F")

    def test_a_sum_and_a_limit_on_the_same_resource_count_each_write_once(self):
        server = self.serve(
            approval={"above": 600, "per": "resource"}, limits=[{"per": "resource", "max_amount": 1000}]
        )
        for amount, status in [(400, 200), (200, 200), (401, 422), (399, 202)]:
            server.call(order("A", amount), status=status)


class Parts(ShopCase):
    def test_an_order_is_held_while_any_of_its_refunds_waits(self):
        server = self.serve(approval={"above": 10000})
        large = server.call(order("A", 15000), status=202)
        server = self.crash_and_restart()
        small = server.call(order("A", 9900), status=202)
        server.call(order("B", 9900))
        self.rule(small, "approve")
        server.call(order("A", 9900))
        smaller = server.call(order("A", 5100), status=202)
        for waiting in [large, smaller]:
            self.rule(waiting, "approve")
            server.call(server.show(waiting)["arguments"])
        server.call(order("A", 1))
        self.assert_paid(9900, 9900, 15000, 5100, 1)

    def test_a_denial_holds_the_order_through_a_later_approval_an_erasure_and_a_crash(self):
        server = self.serve(approval={"above": 10000})
        denied = server.call(order("A", 15000), status=202)
        self.rule(denied, "deny")
        part = server.call(order("A", 9900), status=202)
        self.rule(part, "approve")
        server.call(order("A", 9900))
        self.ledger.run("erase", denied["operation_id"])
        self.assert_has(self.crash_and_restart().call(order("A", 5100), status=202), status="awaiting_approval")
        self.server.call(order("A", 7), context={"tenant": "north"})
        self.assert_paid(9900, 7)

    def test_a_lapse_is_a_denial_even_if_no_server_ran_then(self):
        self.configure(self.notify, approval={"above": 10000, "expires_after": "1s"})
        waiting = self.ledger.call(order("A", 15000), status=3)
        server = self.server = self.ledger.serve()
        self.assert_has(server.await_status(waiting, "denied")["events"][-1], type="decision", status="denied")
        self.assert_has(self.notice("denied"), operation_id=waiting["operation_id"])
        self.rule(waiting, "approve", status=409)
        self.assert_has(server.call(order("A", 15000)), status="denied")
        self.assertIn(server.call(order("A", 1), status=None)["status"], ["awaiting_approval", "denied"])
        self.assert_paid()


class SeveralApprovers(ShopCase):
    def waiting(self, approvers=2):
        return self.serve(PEOPLE, approval={"approvers": approvers}).call(order("A"), token="shop", status=202)

    def show(self, answer, wait="0s"):
        return self.server.get(f"/v1/operations/{answer['operation_id']}?wait={wait}", token="root")

    def test_one_token_is_one_approver_whatever_name_it_gives(self):
        waiting = self.waiting()
        self.assert_has(self.rule(waiting, "approve", token="a", by="Ada"), status="awaiting_approval")
        self.crash_and_restart()
        self.assert_refused(self.rule(waiting, "approve", token="a", by="Grace", status=409), "wrong_state")
        self.assert_has(self.show(waiting), attempts=0, approval={"approvers": 2, "approved_by": ["a"]})
        self.rule(waiting, "approve", token="b")
        self.assert_has(self.show(waiting, "50s"), status="succeeded")
        self.assert_effects("A")

    def test_the_stores_owner_is_one_approver_in_a_terminal_and_a_browser(self):
        waiting = self.waiting()
        self.ledger.run("approve", waiting["operation_id"], "--by", "Ada", status=3)
        self.ledger.run("approve", waiting["operation_id"], "--by", "Grace", status=1)
        code = re.search(r"code=([\w.-]+)", self.ledger.run("console").stdout)[1]
        session = self.server.post("/v1/session", {"code": code}, token="")["token"]
        self.rule(waiting, "approve", token=session, status=409)
        self.assert_has(self.show(waiting), status="awaiting_approval")

    def test_racing_approvals_count_once_each_and_send_once(self):
        waiting = self.waiting(3)
        target = f"/v1/operations/{waiting['operation_id']}/approve"
        with ThreadPoolExecutor(12) as pool:
            for names, wait, status in [("ab" * 6, "0s", "awaiting_approval"), ("abc" * 4, "50s", "succeeded")]:
                list(pool.map(lambda name: self.server.post(target, token=name, status=None), names))
                self.assert_has(self.show(waiting, wait), status=status)
        self.assertCountEqual(self.show(waiting)["approval"]["approved_by"], "abc")
        self.assert_effects("A")

    def test_one_denial_is_enough(self):
        waiting = self.waiting()
        self.rule(waiting, "approve", token="a", note="Fine by me.")
        self.rule(waiting, "deny", token="b", note="The parcel came back.")
        self.assert_has(self.rule(waiting, "approve", token="c", status=409), status="refused")
        self.assertIn("The parcel came back.", self.server.call(order("A"), token="shop")["message"])
        self.assert_effects()

    def test_more_approvers_apply_to_a_waiting_write_and_fewer_do_not(self):
        waiting = self.waiting(2)
        for approvers, name in [(1, "a"), (3, "b")]:
            self.configure(PEOPLE, approval={"approvers": approvers})
            self.ledger.run("reload")
            self.assert_has(self.rule(waiting, "approve", token=name), status="awaiting_approval")
        self.rule(waiting, "approve", token="c")
        self.assert_has(self.show(waiting, "50s"), status="succeeded")


class Role(ShopCase):
    def setUp(self):
        super().setUp()
        tokens = [token("shop", "caller"), token("north", "approver", ["north"])]
        server = self.serve({"tokens": tokens}, approval={"above": 500})
        self.done, self.waiting, self.foreign = (
            server.call(order(name, amount), token="shop", context={"tenant": tenant}, status=None)
            for name, amount, tenant in [("A", 500, "north"), ("B", 501, "north"), ("C", 501, "south")]
        )

    def test_it_sees_only_what_awaits_approval_in_its_tenants(self):
        for query, wanted in [
            ("", [self.waiting]),
            ("?status=awaiting_approval", [self.waiting]),
            ("?resource=order:A", []),
            ("?outcome_id=re_1", []),
        ]:
            listed = self.server.get("/v1/operations" + query, token="north")["operations"]
            self.assertEqual([each["operation_id"] for each in listed], [each["operation_id"] for each in wanted])
        for query in ["status=succeeded", "tenant=south"]:
            self.server.get("/v1/operations?" + query, token="north", status=403)
        for answer, status in [(self.waiting, 200), (self.done, 404), (self.foreign, 404)]:
            for query in ["", "?wait=10ms"]:
                self.server.get(f"/v1/operations/{answer['operation_id']}{query}", token="north", status=status)

    def test_it_decides_only_in_its_tenants_and_learns_no_outcome_by_trying(self):
        for ruling in ["approve", "deny"]:
            self.rule(self.foreign, ruling, token="north", status=404)
            refusal = self.server.post(
                f"/v1/operations/{self.done['operation_id']}/{ruling}", token="north", status=None
            )
            self.assert_has(refusal, status="refused", outcome_id=None, result=None)
        self.rule(self.waiting, "approve", token="north")
        self.assert_has(self.ledger.json("show", self.waiting["operation_id"], "--wait", "50s"), status="succeeded")
        self.assert_effects("A", "B")

    def test_every_other_route_is_forbidden(self):
        operation = "/v1/operations/{id}"
        open_to_it = {("GET", "/v1/me"), ("DELETE", "/v1/session"), ("GET", "/v1/operations"), ("GET", operation)}
        open_to_it |= {("POST", operation + "/approve"), ("POST", operation + "/deny")}
        others = [key for key, route in ROUTES.items() if key not in open_to_it and route["x-needs"] != "nothing"]
        self.assertGreater(len(others), 25)
        for method, path in others:
            with self.subTest(method=method, path=path):
                target = re.sub(r"\{\w+\}", self.waiting["operation_id"], path)
                self.server.request(method, target, None if method == "GET" else {}, token="north", status=403)


class Hearing(ShopCase):
    def test_a_denial_names_its_conversation_and_its_reason(self):
        server = self.serve(self.notify | {"console_url": "https://ledger.example/"}, approval="always")
        context = {"actor": "<ada@shop>", "request": "chat_7"}
        waiting = server.call(order("A"), context=context, status=202)
        self.rule(waiting, "deny", note="Ask <!here> for photographs.")
        notice = self.notice("denied")
        self.assert_has(notice, **context, resource="order:A", note="Ask <!here> for photographs.", status="denied")
        self.assertRegex(notice["link"], rf"^https://ledger\.example/[^/].*{waiting['operation_id']}$")
        self.assertNotIn("<", notice["text"])
        self.assertIn("Ask <!here> for photographs.", server.call(order("A"))["message"])

    def test_an_approved_write_does_too(self):
        server = self.serve(self.notify, approval="always")
        waiting = server.call(order("A"), context={"request": "chat_7"}, status=202)
        self.assertTrue(self.notice("approval_wanted")["link"].startswith(server.url + "/"))
        self.rule(waiting, "approve", note="Tell them that it takes five days.")
        self.assert_has(self.notice("late_outcome"), status="succeeded", request="chat_7")
        self.assertIn("five days", server.call(order("A"))["message"])

    def test_a_notice_that_is_delivered_after_an_erasure_has_nothing_personal(self):
        accept = self.provider.routes.pop("POST /notices")
        server = self.serve(self.notify, approval="always")
        private = "Xq7Zk2Vw9Lp4"
        waiting = server.call(order(private), context={"actor": private, "request": private}, status=202)
        self.rule(waiting, "deny", note=private)
        self.assert_has(self.notice("denied"), actor=private)
        self.ledger.run("erase", waiting["operation_id"])
        self.assertEqual(self.ledger.files_holding(private), [])
        server.stop()
        self.provider.requests.clear()
        self.provider.routes["POST /notices"] = accept
        self.ledger.serve()
        self.assertNotIn(private, str(self.notice("denied")))

    def test_a_wait_ends_with_the_outcome_and_not_with_the_approval(self):
        server = self.serve(approval="always")
        waiting = server.call(order("A"), status=202)
        target = "/v1/operations/" + waiting["operation_id"]
        with closing(server.connect()) as line:
            line.request("GET", target + "?wait=1h", headers={"Authorization": "Bearer " + server.token("caller")})
            self.assert_has(server.get(target + "?wait=100ms"), status="awaiting_approval")
            self.rule(waiting, "approve")
            self.assert_has(json.load(line.getresponse()), status="succeeded", outcome_id="re_1")
        self.assert_has(server.get(target + "?wait=1h"), status="succeeded")
        server.get("/v1/operations/op_none?wait=1h", status=404)
        server.get(target + "?wait=soon", status=400)

    def test_a_wait_does_not_keep_a_server_from_stopping(self):
        server = self.serve(approval="always")
        target = "/v1/operations/" + server.call(order("A"), status=202)["operation_id"]
        with closing(server.connect()) as line:
            line.request("GET", target + "?wait=1h", headers={"Authorization": "Bearer " + server.token("caller")})
            server.get(target + "?wait=100ms")
            server.stop()

    def test_a_wait_is_not_being_told(self):
        server = self.serve(approval="always", repeat="per_request")
        waiting = server.call(order("A"), context={"request": "first"}, status=202)
        self.rule(waiting, "approve")
        self.assert_has(server.get(f"/v1/operations/{waiting['operation_id']}?wait=50s"), status="succeeded")
        self.assert_has(server.call(order("A"), context={"request": "second"}), replayed=True)
