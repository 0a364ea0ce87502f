"""Tools with `each`, through every way in, judged by the refunds that the provider made."""

import json

from support.case import Case
from support.ledger import eventually

PARAMETERS = {
    "type": "object",
    "properties": {
        "order": {"type": "array", "items": {"type": "string"}},
        "amount": {"type": "number"},
        "reason": {"type": "string"},
    },
    "required": ["order", "amount"],
}


def orders(*names):
    return {"order": list(names), "amount": 500}


def outcomes(answer):
    return [(each["item"], each["status"], each["replayed"]) for each in answer["items"]]


class Lists(Case):
    def setUp(self):
        super().setUp()
        refund = self.provider.routes["POST /refunds"]

        def refuse_typos(exchange):
            if json.loads(exchange.body)["order"] == "typo":
                exchange.reply({"error": {"code": "no_such_order"}}, 422)
            else:
                refund(exchange)

        self.provider.routes["POST /refunds"] = refuse_typos

    def tool(self, **changes):
        return super().tool(**{"parameters": PARAMETERS, "each": "order", **changes})

    def test_a_corrected_list_sends_only_what_is_missing(self):
        answer = self.ledger.call(orders("A", "typo", "C"), status=1)
        self.assert_has(answer, ok=False, status="failed")
        self.assert_has(answer["error"], code="items_failed", fields=["order.1"])
        answer = self.ledger.serve().call(orders("C", "B", "A"))
        self.assert_has(answer, ok=True, replayed=False)
        self.assertEqual(
            outcomes(answer), [("C", "succeeded", True), ("B", "succeeded", False), ("A", "succeeded", True)]
        )
        self.assert_effects("A", "B", "C")

    def test_a_thousand_items_take_one_approval_and_one_more_is_refused(self):
        self.configure(unit="minor", approval={"above": 1000})
        server = self.ledger.serve()
        names = [f"A{number}" for number in range(1001)]
        self.assert_refused(server.call(orders(*names), status=413), "too_large")
        self.assert_refused(server.call(orders(), status=422), "invalid_arguments")
        self.assertEqual(server.get("/v1/operations")["operations"], [])

        waiting = server.call(orders(*names[:1000]), status=202)
        (one,) = server.get("/v1/operations?limit=1", token=server.token("approver"))["operations"]
        self.assert_has(one["list"], size=1000, amount=500_000, amount_text="$5,000.00")
        self.assert_has(waiting, status="awaiting_approval")
        self.assert_effects()
        server.post(f"/v1/operations/{one['operation_id']}/approve", token=server.token("approver"), status=None)
        eventually(lambda: len(self.provider.effects) >= 1000)
        answer = server.call(orders(*names[:1000]))
        self.assert_has(answer, ok=True, replayed=True)
        self.assertEqual([each["item"] for each in answer["items"]], names[:1000])
        self.assert_effects(*names[:1000])

    def test_a_model_sees_the_list_and_is_told_which_item_to_correct(self):
        server = self.ledger.serve()
        (definition,) = server.get("/v1/tools?format=anthropic")["tools"]
        self.assert_has(definition["input_schema"]["properties"]["order"], type="array")
        use = {"type": "tool_use", "id": "call_1", "name": "refund", "input": orders("A", "typo")}
        response = {"role": "assistant", "content": [use], "stop_reason": "tool_use"}
        turn = server.post("/v1/turns", {"format": "anthropic", "response": response})
        self.assertEqual(outcomes(turn["answers"][0]), [("A", "succeeded", False), ("typo", "failed", False)])
        self.assertIn("order.1", json.dumps(turn["results"]))
        self.assert_effects("A")

    def test_a_list_over_mcp(self):
        server = self.ledger.serve()

        def call(*names):
            params = {"name": "refund", "arguments": orders(*names)}
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            headers = {"Content-Type": "application/json", "Accept": "application/json"}
            return server.post("/mcp", message, token=server.token("caller"), headers=headers)["result"]

        partial = call("A", "typo")
        self.assert_has(partial, isError=True)
        self.assertIn("order.1", partial["content"][0]["text"])
        whole = call("A", "B")
        self.assertFalse(whole.get("isError"), whole)
        answer = json.loads(whole["content"][0]["text"])
        self.assertEqual(outcomes(answer), [("A", "succeeded", True), ("B", "succeeded", False)])
        self.assert_effects("A", "B")

    def test_check_refuses_mistakes(self):
        for mistake, complaint in [
            ({"each": "amount", "identity": ["order", "amount"]}, "each must name .*array"),
            ({"each": "orders"}, "each must name .*array"),
            ({"identity": ["amount"]}, "identity"),
        ]:
            with self.subTest(mistake):
                self.configure(**mistake)
                self.assertRegex(self.ledger.run("check", status=2).stderr, complaint)
