"""Facts, approvals, near repeats and pauses, for tools that are Python functions."""

import asyncio
import contextvars
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from support import PATIENCE, define_partial_refund, eventually, reaches

from opledger import Ledger, Refused, current_op

ORDER_TOTAL = [{"per": "resource", "max_amount": "${facts.total}"}]
DELIVERED = {"/state": "delivered"}


def refusal_of(answer):
    return (answer.status, answer.error and answer.error.code)


def test_racing_refunds_never_pass_the_orders_total_and_a_replay_reads_nothing(ledger, shop):
    refund, reads = define_partial_refund(ledger, shop, limits=ORDER_TOTAL, unit="minor"), []

    @refund.facts
    def read_order(op, order_id):
        reads.append((order_id, op.context["actor"]))
        return {"total": 12000}

    def ask(amount):
        return refund.call({"order_id": "A1", "amount": amount}, context={"actor": "ann"})

    with ThreadPoolExecutor(3) as pool:
        answers = dict(zip((8000, 8001, 8002), pool.map(ask, (8000, 8001, 8002)), strict=True))
    (paid,) = [amount for amount, answer in answers.items() if answer]
    assert {answer.error.code for answer in answers.values() if not answer} <= {"limit_exceeded", "resource_busy"}
    assert refusal_of(ask(7000)) == ("refused", "limit_exceeded")
    assert set(reads) == {("A1", "ann")}
    reads.clear()
    assert (ask(paid).replayed, reads, shop.effects) == (True, [], 1)
    operation = ledger.operation(answers[paid].operation_id)
    assert (operation["facts"], operation["amount_text"]) == ({"total": 12000}, f"${paid / 100:.2f}")


def test_async_facts_run_on_the_callers_loop_and_keep_their_digits(ledger, shop):
    total, loops = Decimal("9007199254740993.10"), []

    @ledger.tool(resource="order", amount="${args.amount}", limits=ORDER_TOTAL)
    async def refund(amount: Decimal):
        return shop.refund("A1", 1)

    @refund.facts
    async def read_order():
        loops.append(asyncio.get_running_loop())
        return {"total": total}

    async def main():
        return await refund(total + Decimal("0.01")), await refund(total), asyncio.get_running_loop()

    above, exact, loop = asyncio.run(main())
    assert (refusal_of(above), exact.status, shop.effects) == (("refused", "limit_exceeded"), "succeeded", 1)
    assert (ledger.operation(exact.operation_id)["facts"], loops) == ({"total": total}, [loop, loop])


@pytest.mark.parametrize(
    ("read", "code"),
    [
        (lambda op: {"state": "lost"}, "precondition_failed"),
        (lambda op: None, "precondition_failed"),
        (lambda op: 1 / 0, "facts_unavailable"),
        (lambda op: [{"state": "delivered"}], "facts_unavailable"),
        (lambda op: op.failed("No."), "facts_unavailable"),
        (lambda op: {"state": "delivered", "scan": "x" * 17_000_000}, "facts_unavailable"),
    ],
    ids=["unmet", "no record", "exception", "list", "report", "too large"],
)
def test_facts_that_do_not_allow_it_refuse_the_call_until_they_do(ledger, shop, read, code):
    refund, reads = define_partial_refund(ledger, shop, require=DELIVERED, fails_on=ZeroDivisionError), []

    @refund.facts
    def read_order(op):
        reads.append(op.id)
        return read(op) if len(reads) == 1 else {"state": "delivered"}

    answer = refund("A1", 5)
    assert (refusal_of(answer), [answer.operation_id], shop.requests) == (("refused", code), reads, 0)
    assert (refund("A1", 5).status, shop.effects) == ("succeeded", 1)


def test_require_without_a_facts_function_sends_nothing(ledger, shop):
    answer = define_partial_refund(ledger, shop, require=DELIVERED)("A1", 5)
    assert (refusal_of(answer), shop.requests) == (("refused", "facts_unavailable"), 0)


def test_facts_that_the_ledger_cannot_read_are_a_refusal_and_are_not_asked_for_again(shop):
    send = {"http": {"url": f"{shop.url}/refunds", "json": {"order": "A1"}}}
    facts = {"command": ["sh", "-c", "echo read >> reads; exit 1"]}
    Path("opledger.yaml").write_text(json.dumps({"tools": {"refund": {"send": send, "facts": facts}}}))
    with Ledger() as ledger:
        assert refusal_of(ledger.call("refund")) == ("refused", "facts_unavailable")
    assert (Path("reads").read_text(), shop.requests) == ("read\n", 0)


def test_facts_that_outlast_the_timeout_are_waited_for(ledger, shop):
    refund = define_partial_refund(ledger, shop, require=DELIVERED, timeout="1s")
    refund.facts(lambda: time.sleep(2.5) or {"state": "delivered"})
    assert (refund("A1", 5).status, shop.effects) == ("succeeded", 1)


def test_a_call_that_is_cancelled_during_its_facts_leaves_no_doubt(ledger, shop):
    started, may_finish = threading.Event(), threading.Event()
    refund = define_partial_refund(ledger, shop, require=DELIVERED)

    @refund.facts
    def read_order():
        started.set()
        may_finish.wait(PATIENCE)
        return {"state": "delivered"}

    async def main():
        call = asyncio.create_task(refund.acall({"order_id": "A1", "amount": 5}))
        await asyncio.to_thread(started.wait, PATIENCE)
        call.cancel()
        with pytest.raises(asyncio.CancelledError):
            await call

    asyncio.run(main())
    may_finish.set()
    (operation,) = eventually(lambda: list(ledger.operations(status="succeeded")))
    assert (operation["attempts"], refund("A1", 5).replayed, shop.effects) == (1, True, 1)


def test_facts_are_read_again_before_an_approved_write_goes(ledger, shop):
    refund = define_partial_refund(ledger, shop, require=DELIVERED, approval="always")
    orders = {"A1": {"state": "delivered"}, "A2": {"state": "delivered"}}
    refund.facts(lambda order_id: orders.get(order_id))
    waiting = [refund(order, 5).operation_id for order in orders]
    orders["A2"] = {"state": "charged_back"}
    for operation_id in waiting:
        ledger.approve(operation_id, note="Photographs seen.")
    sent, stopped = [ledger.wait(operation_id, PATIENCE) for operation_id in waiting]
    assert (sent["status"], stopped["status"]) == ("succeeded", "failed")
    assert stopped["error"]["code"] == "precondition_failed"
    assert ("Photographs seen." in refund("A1", 5).message, shop.effects) == (True, 1)


def test_small_refunds_add_up_to_an_approval_which_lapses(ledger, shop):
    approval = {"above": "${context.labels.cap}", "per": "resource", "within": timedelta(days=1), "expires_after": 1}
    refund = define_partial_refund(ledger, shop, approval={**approval, "approvers": 2})
    with ledger.context(labels={"cap": "10000"}):
        first, second = refund("A1", 9000), refund("A1", 8000)
    assert (first.status, second.status) == ("succeeded", "awaiting_approval")
    lapsed = ledger.wait(second.operation_id, PATIENCE)
    assert (lapsed["status"], lapsed["approval"]["approvers"], shop.effects) == ("denied", 2, 1)


def test_a_wait_ends_at_its_timeout_when_cancelled_or_when_the_operation_settles(ledger, shop):
    waiting = define_partial_refund(ledger, shop, approval="always")("A1", 5).operation_id
    began = time.monotonic()
    assert ledger.wait(waiting, "300ms")["status"] == "awaiting_approval"
    assert time.monotonic() - began >= 0.25

    async def main():
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(ledger.await_settled(waiting, "1h"), 0.1)
        asyncio.get_running_loop().call_later(0.2, ledger.approve, waiting)
        return await ledger.await_settled(waiting, PATIENCE)

    assert (asyncio.run(main())["outcome_id"], shop.effects) == ("re_1", 1)
    with pytest.raises(Refused, match="not_found"):
        ledger.wait("op_none")


def test_a_wait_that_blocks_the_event_loop_does_not_hold_up_an_async_tool(ledger, shop):
    @ledger.tool(approval="always")
    async def refund():
        return shop.refund("A1", 5)

    async def main():
        waiting = (await refund()).operation_id
        threading.Timer(0.3, ledger.approve, [waiting]).start()
        return ledger.wait(waiting, 20)

    assert (asyncio.run(main())["status"], shop.effects) == ("succeeded", 1)


def test_a_near_repeat_is_shown_the_first_write(ledger, shop):
    refund = define_partial_refund(ledger, shop, similar=timedelta(minutes=10), unit="minor", decimals={"USD": 0})
    first, near = refund("A1", 500), refund("A1", 499)
    assert refusal_of(near) == ("refused", "similar")
    assert (near.operation_id, near.outcome_id) == (first.operation_id, "re_1")
    again = [refund.call({"order_id": "A1", "amount": 499}, repeat_of=near.operation_id) for _ in range(2)]
    assert ([answer.replayed for answer in again], shop.effects) == ([False, True], 2)
    assert [row["amount_text"] for row in ledger.totals("currency")] == ["$999.00"]


def test_a_pause_refuses_new_calls_and_holds_an_approved_write(ledger, shop):
    refund = define_partial_refund(ledger, shop, approval={"above": 100})
    refund("A1", 5)
    waiting = refund("A2", 500).operation_id
    (pause,) = ledger.pause(tool=refund.name, note="An incident", by="ann")
    assert (pause["tool"], pause["note"], ledger.status()["paused"]) == ("refund_order", "An incident", [pause])
    assert (refusal_of(refund("A3", 5)), refund("A1", 5).replayed) == (("refused", "paused"), True)
    ledger.approve(waiting)
    assert (ledger.wait(waiting, 0.5)["paused"], shop.effects) == (True, 1)
    assert ledger.resume(tool=refund.name) == []
    assert (ledger.wait(waiting, PATIENCE)["status"], shop.effects) == ("succeeded", 2)
    with pytest.raises(Refused, match="unknown_tool"):
        ledger.pause(tool="refnd")


def test_a_pause_of_one_tenant_leaves_the_others(ledger, shop):
    refund = define_partial_refund(ledger, shop)
    ledger.pause(tenant="A")
    answers = [refund.call({"order_id": "A1", "amount": 5}, context={"tenant": tenant}) for tenant in "AB"]
    assert ([answer.status for answer in answers], shop.effects) == (["refused", "succeeded"], 1)


def test_a_tool_pauses_itself(ledger, shop):
    refund = define_partial_refund(ledger, shop, pause_on=["needs_review"])
    shop.misbehave("drop_after")
    reaches(ledger, refund("A1", 5).operation_id, "needs_review")
    assert [pause["token"] for pause in eventually(lambda: ledger.status().get("paused"))] == ["pause_on"]
    assert (refusal_of(refund("A2", 5)), shop.effects) == (("refused", "paused"), 1)


def test_a_function_that_needs_its_caller_waits_for_it_after_an_approval(ledger):
    user = contextvars.ContextVar("user")

    @ledger.tool(approval="always", needs_caller=True)
    def refund_order(order_id: str):
        return [user.get(), current_op().id]

    user.set("ann")
    operation_id = refund_order("A1").operation_id
    ledger.approve(operation_id)
    eventually(lambda: ledger.operation(operation_id).get("outstanding") == "waiting_for_caller")
    assert refund_order("A1").result == ["ann", operation_id]


def test_a_background_run_has_no_callers_variables_and_the_log_names_the_way_out(ledger, caplog):
    user = contextvars.ContextVar("user")
    user.set("ann")
    operation_id = ledger.tool(lambda: user.get(), name="refund", approval="always")().operation_id
    ledger.approve(operation_id)
    reaches(ledger, operation_id, "needs_review")
    assert "needs_caller=True" in caplog.text
