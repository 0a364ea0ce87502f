"""The real `stripe` SDK as a tool, pointed at a local fake."""

from urllib.parse import parse_qsl, urlsplit

import pytest
import stripe
from fakes import serving


class FakeStripe:
    """It does not dedupe on keys, so a second send would show as a second refund."""

    def __init__(self):
        self.refunds, self.keys, self.drops_reply = [], [], False

    def __call__(self, request, body):
        if request.command == "GET":
            query = dict(parse_qsl(urlsplit(request.path).query))
            matching = [refund for refund in self.refunds if refund["payment_intent"] == query["payment_intent"]]
            return 200, {"object": "list", "url": "/v1/refunds", "has_more": False, "data": matching}
        form = dict(parse_qsl(body))
        if form["payment_intent"] == "pi_none":
            return 400, {"error": {"type": "invalid_request_error", "message": "No such payment_intent"}}
        self.keys.append(request.headers["Idempotency-Key"])
        refund = {
            "id": f"re_{len(self.refunds) + 1}",
            "object": "refund",
            "status": "succeeded",
            "amount": int(form["amount"]),
            "payment_intent": form["payment_intent"],
            "metadata": {"op": form["metadata[op]"]},
        }
        self.refunds.append(refund)
        return None if self.drops_reply else (200, refund)


@pytest.fixture
def provider():
    return FakeStripe()


@pytest.fixture
def refund(ledger, provider):
    stripe.enable_telemetry = False
    with serving(provider) as url:
        client = stripe.StripeClient("sk_test_fake", base_addresses={"api": url}, max_network_retries=0)
        states = {"from": "/status", "succeeded": ["succeeded"], "pending": ["pending"], "failed": ["failed"]}

        @ledger.tool(
            identity=["payment_intent"],
            key_lifetime="24h",
            fails_on=[stripe.InvalidRequestError],
            outcome={"id": "/id", "state": states, "result": {"amount": "/amount"}},
        )
        def refund(op, payment_intent: str, amount: int):
            params = {"payment_intent": payment_intent, "amount": amount, "metadata": {"op": op.id}}
            return client.v1.refunds.create(params, {"idempotency_key": op.key})

        @refund.lookup
        def find_refund(op, payment_intent: str):
            refunds = client.v1.refunds.list({"payment_intent": payment_intent}).auto_paging_iter()
            return [each for each in refunds if "op" in each.metadata and each.metadata["op"] == op.id]

        yield refund


@pytest.mark.parametrize("drops_reply", [False, True])
def test_one_refund_whether_or_not_the_reply_arrives(ledger, provider, refund, drops_reply):
    provider.drops_reply = drops_reply
    answer = refund("pi_1", 500)
    assert (answer.status, answer.outcome_id, answer.result) == ("succeeded", "re_1", {"amount": 500})
    assert refund("pi_1", 500).replayed
    assert provider.keys == [ledger.operation(answer.operation_id)["key"]]


def test_an_invalid_request_is_a_failure(provider, refund):
    answer = refund("pi_none", 500)
    assert (answer.status, "No such payment_intent" in answer.error.message, provider.refunds) == ("failed", True, [])
