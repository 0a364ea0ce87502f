"""People's say over the money: approvals, limits, undoing and notices."""

import json
from concurrent.futures import ThreadPoolExecutor

from support.case import PROVABLE, Case, Sandbox, order
from support.ledger import eventually


class Approvals(Case):
    def setUp(self):
        super().setUp()
        self.configure(approval={"above": 500})

    def test_an_approval_outlives_a_crash_and_covers_the_stored_terms(self):
        server = self.ledger.serve()
        server.call(order("at the bound", 500))
        waiting = server.call(order("A", 501), status=202)
        server.kill()
        server = self.ledger.serve()
        self.assert_refused(server.call(order("A", 9000), status=422), "conflict")
        self.assert_effects("at the bound")
        server.post(f"/v1/operations/{waiting['operation_id']}/approve", {"by": "Grace", "note": "Fine"}, status=None)
        events = server.await_status(waiting, "succeeded")["events"]
        (ruling,) = [event["data"] for event in events if event["type"] == "ruling"]
        self.assert_has(ruling, ruling="approved", token="operator", by="Grace", note="Fine")
        self.assertEqual([effect["amount"] for effect in self.provider.effects], [500, 501])

    def test_a_token_cannot_approve_its_own_call(self):
        server = self.ledger.serve()
        waiting = server.call(order("A", 900), token=server.token("operator"), status=202)
        server.post(f"/v1/operations/{waiting['operation_id']}/approve", status=403)
        self.assert_effects()

    def test_a_smaller_amount_after_a_denial_needs_approval_too(self):
        server = self.ledger.serve()
        server.post(f"/v1/operations/{server.call(order('A', 900), status=202)['operation_id']}/deny")
        self.assert_has(server.call(order("A", 1), status=202), status="awaiting_approval")
        self.assert_effects()


class Limits(Case):
    def serve(self, limit, **changes):
        self.configure(limits=[limit], **changes)
        return self.ledger.serve()

    def test_a_limit_holds_under_a_race_and_a_restart(self):
        server = self.serve({"per": "tenant", "max_amount": 1000})
        token = server.token("caller")
        with ThreadPoolExecutor(30) as pool:
            answers = list(pool.map(lambda n: server.call(order(str(n), 100), token=token, status=None), range(30)))
        self.assertEqual((sum(answer["ok"] for answer in answers), len(self.provider.effects)), (10, 10))
        server.kill()
        self.assert_refused(self.ledger.call(order("more", 1), status=1), "limit_exceeded")
        self.ledger.call(order("more", 1), "--tenant", "another")

    def test_a_doubt_counts_until_it_is_ruled_out(self):
        server = self.serve({"per": "tenant", "max_count": 1})
        self.provider.faults.append(400)
        self.assert_has(server.call(order("rejected")), status="failed")
        doubt = self.in_doubt("A", "drop_before")
        self.assert_refused(server.call(order("B"), status=422), "limit_exceeded")
        server.post(f"/v1/operations/{doubt['operation_id']}/resolve", {"happened": False})
        for _ in range(2):
            server.call(order("B"))
        self.assert_effects("B")

    def test_a_negative_amount_makes_no_room(self):
        server = self.serve({"per": "actor", "max_amount": 500})
        server.call(order("A", 400), context={"actor": "u_1"})
        server.call(order("B", -100), context={"actor": "u_1"}, status=None)
        server.call(order("C", 200), context={"actor": "u_1"}, status=422)
        server.call(order("C", 200), context={"actor": "u_2"})

    def test_a_limit_on_a_resource(self):
        server = self.serve({"per": "resource", "max_amount": 500}, identity=["order", "amount"])
        for name, amount, status in [("A", 300, 200), ("A", 201, 422), ("A", 200, 200), ("B", 500, 200)]:
            server.call(order(name, amount), status=status)
        self.assert_effects("A", "A", "B")

    def test_a_window_moves_on(self):
        server = self.serve({"per": "tenant", "max_count": 1, "within": "500ms"})
        server.call(order("A"))
        eventually(lambda: server.call(order("B"), status=None)["ok"])
        self.assert_effects("A", "B")


class Undoing(Case):
    def test_reserve_cancel_and_reserve_again(self):
        shop = Sandbox(self.ledger)
        server = self.ledger.serve()
        wanted = {"order_id": "A", "sku": "SKU-17", "quantity": 8}
        first = server.call(wanted, tool="reserve_stock")
        cancel = server.call({"reservation_id": first["outcome_id"]}, tool="cancel_reservation")
        self.assert_has(server.show(first), status="reversed", undone_by=cancel["operation_id"])
        self.assert_has(server.show(cancel), undoes=first["operation_id"])
        self.assert_has(shop.ask("/stock/SKU-17"), quantity=8)
        self.assert_has(server.call(wanted, tool="reserve_stock"), status="succeeded", replayed=False)
        self.assert_has(server.call(wanted, tool="reserve_stock"), status="succeeded", replayed=True)
        self.assert_has(shop.ask("/counts"), effects=2)


class Notify(Case):
    def setUp(self):
        super().setUp()
        self.notify = {"http": {"url": self.provider.url + "/notices"}}
        self.delivered = []

    def receive(self, exchange):
        self.delivered.append(json.loads(exchange.body))
        exchange.reply(b"ok")

    def test_a_notice_waits_for_its_receiver_across_a_crash(self):
        self.configure({"notify": self.notify}, approval="always")
        server = self.ledger.serve()
        answer = server.call(order("A"), status=202)
        refused = eventually(lambda: self.provider.seen("POST /notices"))[0]
        server.kill()
        self.provider.routes["POST /notices"] = self.receive
        self.ledger.serve()
        notice = eventually(lambda: self.delivered)[0]
        self.assert_has(notice, kind="approval_wanted", operation_id=answer["operation_id"], amount="500")
        self.assertEqual(notice["id"], json.loads(refused.body)["id"])

    def test_only_an_outcome_that_came_late_is_news(self):
        self.configure({"notify": self.notify}, **PROVABLE)
        self.provider.routes["POST /notices"] = self.receive
        server = self.ledger.serve()
        server.call(order("prompt"))
        self.provider.faults.append("pending")
        late = server.call(order("late"), status=202)
        self.provider.effects[1]["status"] = "failed"
        notice = eventually(lambda: self.delivered)[0]
        self.assert_has(notice, kind="late_outcome", operation_id=late["operation_id"], status="failed")

    def test_a_slack_style_message_with_no_server(self):
        self.ledger.env["SLACK_WEBHOOK_URL"] = self.provider.url + "/notices"
        self.configure({"notify": {"http": {"url": "${env.SLACK_WEBHOOK_URL}", "json": {"text": "${args.text}"}}}})
        self.provider.routes["POST /notices"] = self.receive
        doubt = self.in_doubt("A")["operation_id"]
        text = f"refund of 500 USD ({doubt}) may or may not have happened, and needs review."
        self.assertEqual(self.delivered, [{"text": text}])

    def test_a_command_is_told(self):
        self.configure({"notify": {"command": ["tee", "-a", "notices.jsonl"]}})
        doubt = self.in_doubt("A")
        notice = json.loads((self.ledger.folder / "notices.jsonl").read_text())
        self.assert_has(notice, kind="needs_review", operation_id=doubt["operation_id"])
