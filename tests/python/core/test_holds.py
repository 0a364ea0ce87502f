"""Holds, undoing and lists, for tools that are Python functions."""

import asyncio
import inspect
import json
import re
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import pydantic
import pytest
from support import REPOSITORY, Listener, reaches

from opledger import Ledger, Op, Refused, undo_report_of

BY_ID = {"id": "${op.outcome_id}"}


class OutOfStock(Exception):
    pass


class Stock:
    """A provider with no idempotency keys, so that every needless run shows as an effect."""

    def __init__(self):
        self.effects = []

    def reserve(self, order, sku):
        if sku == "gone":
            raise OutOfStock(sku)
        self.effects.append(f"reserve {sku}")
        return f"{sku}#{self.effects.count(f'reserve {sku}')}"

    def release(self, id):
        self.effects.append(f"release {id}")

    def confirm(self, id):
        self.effects.append(f"confirm {id}")


@pytest.fixture
def stock():
    return Stock()


def define_reserve(ledger, stock, hold="15m"):
    release = ledger.tool(stock.release, identity=["id"], undoes={"tool": "reserve", "outcome_id": "${args.id}"})

    @ledger.tool(identity=["sku"], hold=hold, undo={"tool": release, "arguments": BY_ID})
    def reserve(op, sku: str):
        return op.succeeded(stock.reserve("A1", sku))

    return reserve


def define_confirm(ledger, stock, reserve):
    return ledger.tool(stock.confirm, identity=["id"], confirms={"tool": reserve, "outcome_id": "${args.id}"})


def test_a_hold_lapses_once_and_a_late_confirm_is_refused(ledger, stock):
    reserve = define_reserve(ledger, stock, hold=timedelta(milliseconds=300))
    confirm = define_confirm(ledger, stock, reserve)
    hold = reserve("hat")
    lapsed = reaches(ledger, hold.operation_id, "reversed")
    assert (lapsed["hold"]["state"], lapsed["undo"]["state"]) == ("lapsed", "done")
    assert ledger.operation(lapsed["undo"]["operation_id"])["undo_of"] == hold.operation_id
    assert confirm(hold.outcome_id).error.code == "hold_lapsed"
    assert stock.effects == ["reserve hat", "release hat#1"]
    assert reserve("hat").outcome_id == "hat#2"


def test_a_hold_is_outstanding_until_it_is_confirmed(ledger, stock):
    reserve = define_reserve(ledger, stock)
    hold = reserve("hat")
    (held,) = ledger.operations(outstanding="held")
    assert (held["hold"]["lapses_at"], ledger.status()["outstanding"]["held"]) == (hold.lapses_at, 1)
    confirmed = define_confirm(ledger, stock, reserve)(hold.outcome_id)
    assert ledger.operation(confirmed.operation_id)["confirms"] == hold.operation_id
    assert (list(ledger.operations(outstanding="held")), reserve("hat").lapses_at) == ([], None)
    report = ledger.undo(operation_id=hold.operation_id)
    assert (bool(report), report.status, report.operations[0].state) == (False, "incomplete", "cannot")
    assert stock.effects == ["reserve hat", "confirm hat#1"]


def test_no_write_is_made_until_its_undo_is_declared(stock):
    with Ledger(autostart=False) as ledger:

        @ledger.tool(hold=0.2, undo={"tool": "release", "arguments": BY_ID})
        def reserve(op, sku: str):
            return op.succeeded(stock.reserve("A1", sku))

        ledger.start()
        ledger.tool(stock.release, identity=["misspelt"])
        with pytest.raises(Refused, match="release cannot be declared"):
            reserve("hat")
        ledger.tool(stock.release, identity=["id"])
        reaches(ledger, reserve("hat").operation_id, "reversed")
    assert stock.effects == ["reserve hat", "release hat#1"]


@pytest.mark.parametrize("kind", [ValueError, dataclass(frozen=True)(type("Frozen", (Exception,), {}))])
def test_a_block_undoes_its_writes_newest_first_and_raises_its_own_error(ledger, stock, kind, caplog):
    reserve, error = define_reserve(ledger, stock), kind()
    mail = ledger.tool(lambda: stock.effects.append("mail"), name="mail")
    with ledger.context(tenant="north"):
        with pytest.raises(kind) as raised, ledger.undo_on_error() as request:
            assert reserve("hat") and mail() and reserve("cap")
            raise error
        report = undo_report_of(raised.value)
        assert (raised.value is error, report.status, report.request) == (True, "incomplete", request)
        assert [write.state for write in report.operations] == ["done", "cannot", "done"]
        assert ledger.undo(request=request) == report
        assert reserve.call({"sku": "fez"}, context={"request": request}).error.code == "request_undone"
        assert reserve("fez")
    assert stock.effects[3:] == ["release cap#1", "release hat#1", "reserve fez"]
    assert "is not wholly undone" in caplog.text


def test_a_block_inside_a_request_must_say_what_it_undoes(ledger, stock):
    reserve = define_reserve(ledger, stock)
    with ledger.context(request="r1"):
        reserve("hat")
        with pytest.raises(ValueError, match="inside the request 'r1'"), ledger.undo_on_error():
            reserve("cap")
        with pytest.raises(KeyError), ledger.undo_on_error("r1/part"):
            assert reserve("hat").replayed and reserve("fez")
            raise KeyError
        assert reserve("wig")
    assert stock.effects == ["reserve hat", "reserve fez", "release fez#1", "reserve wig"]
    for subject in ({}, {"request": ""}, {"request": "r1", "operation_id": "op_1"}):
        with pytest.raises(ValueError, match="either"):
            ledger.undo(**subject)


def test_a_block_that_ends_well_or_is_suspended_undoes_nothing(ledger, stock):
    reserve = define_reserve(ledger, stock)
    for error in (KeyboardInterrupt(), asyncio.CancelledError(), TimeoutError()):
        with pytest.raises(type(error)), ledger.undo_on_error("r1", unless=[TimeoutError]):
            assert reserve("hat")
            raise error
        assert undo_report_of(error) is None
    with ledger.undo_on_error("r1"):
        assert reserve("cap")
    assert stock.effects == ["reserve hat", "reserve cap"]


def test_async_items_and_undos_run_on_the_callers_loop(ledger):
    runs = []

    @ledger.tool(identity=["id"])
    async def release(id: str):
        runs.append((f"release {id}", asyncio.get_running_loop()))

    @ledger.tool(identity=["sku"], each="sku", undo={"tool": release, "arguments": BY_ID})
    async def reserve(op, sku: str):
        runs.append((f"reserve {sku}", asyncio.get_running_loop()))
        return op.succeeded(sku)

    async def main():
        with pytest.raises(KeyError) as raised:
            async with ledger.undo_on_error("r1"):
                assert await reserve(["hat"])
                raise KeyError
        assert undo_report_of(raised.value) and await ledger.aundo(request="r1")
        assert runs == [(run, asyncio.get_running_loop()) for run in ("reserve hat", "release hat")]

    asyncio.run(main())


def test_a_caller_can_undo_and_a_ledger_that_is_away_hides_no_error(tmp_path, stock, caplog):
    tokens = [{"name": role, "token": role * 4, "role": role, "tenants": ["a", "b"]} for role in ("worker", "caller")]
    Path("opledger.yaml").write_text(json.dumps({"tokens": tokens}))
    server = Listener(tmp_path / "server.log", "serve")
    try:
        with Ledger(server.url, "worker" * 4) as worker, Ledger(server.url, "caller" * 4, patience=0) as caller:
            define_reserve(worker, stock)
            worker.start()
            with pytest.raises(KeyError) as raised, caller.context(tenant="b"), caller.undo_on_error():
                assert caller.call("reserve", {"sku": "hat"})
                raise KeyError
            assert (undo_report_of(raised.value).status, stock.effects) == ("undone", ["reserve hat", "release hat#1"])
            with pytest.raises(Refused, match="forbidden"):
                caller.undo(request="r1", tenant="c")

            worker.close()
            with pytest.raises(KeyError) as raised, caller.undo_on_error("r2"):
                server.kill()
                raise KeyError
            assert undo_report_of(raised.value) is None
            assert "The request r2 failed, and its writes may still stand" in caplog.text
    finally:
        server.kill()


class Line(pydantic.BaseModel):
    sku: str
    price: Decimal


def test_every_function_gets_one_item_and_a_retry_sends_only_what_is_missing(ledger, stock):
    seen = []

    @ledger.tool(identity=["order", "/lines/sku"], each="lines", fails_on=OutOfStock)
    def reserve(op, order: str, lines: Line):
        """Reserve.

        Args:
            lines: What to hold.
        """
        id = stock.reserve(order, lines.sku)
        return op.unknown("The reply was lost.") if lines.sku == "cap" else op.succeeded(id, lines.price)

    @reserve.lookup
    def find(op, lines):
        seen.append(lines)
        return [op.succeeded(f"{lines.sku}#1")]

    listed = reserve.definition("anthropic")["input_schema"]["properties"]["lines"]
    assert (listed["type"], listed["description"]) == ("array", "What to hold.")
    assert inspect.signature(reserve).parameters["lines"].annotation == list[Line]

    hat, cap, gone, fez = (Line(sku=sku, price=Decimal("0.10")) for sku in ("hat", "cap", "gone", "fez"))
    first = reserve("A1", [hat, gone, cap])
    assert (first.status, first.error.code, first.error.fields) == ("failed", "items_failed", ("lines.1",))
    assert [(item.item["sku"], item.ok) for item in first.items] == [("hat", True), ("gone", False), ("cap", True)]
    assert (first.items[0].result, seen) == (Decimal("0.10"), [cap])
    second = reserve("A1", [cap, fez, hat])
    assert (second.ok, [item.replayed for item in second.items]) == (True, [True, False, True])
    assert sorted(stock.effects) == ["reserve cap", "reserve fez", "reserve hat"]
    assert reserve("A1", hat).error.code == "invalid_arguments"


def test_mistaken_options_are_named(ledger):
    def mail(to: str = "ada"): ...

    for options, problem in (
        ({"each": "too"}, "not a parameter"),
        ({"each": "to"}, "cannot have a default"),
        ({"undo": {"tool": mail}}, "must be a name"),
    ):
        with pytest.raises(TypeError, match=problem):
            ledger.tool(mail, **options)


def test_the_manuals_example(ledger, stock):
    section = (REPOSITORY / "docs/python.md").read_text().partition("## Holds, undoing and lists")[2]
    names = {"ledger": ledger, "stock": stock, "Op": Op, "OutOfStock": OutOfStock}
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], names)
    with pytest.raises(OutOfStock, match="gone") as raised:
        names["replace"]("A1", ["hat", "gone"])
    assert (undo_report_of(raised.value).status, stock.effects) == ("undone", ["reserve hat", "release hat#1"])
    for _ in range(2):
        names["replace"]("A2", ["cap"])
    assert stock.effects[2:] == ["reserve cap", "confirm cap#1"]
