"""Signatures as schemas, and values on their way there and back."""

from __future__ import annotations

import enum
import json
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field, SecretStr

from opledger import Op


class Speed(enum.Enum):
    fast = "fast"


class Line(BaseModel):
    sku: str
    price: Decimal


def known(order_id):
    if order_id != "A1":
        raise ValueError("no such order")
    return order_id


def test_the_schema_comes_from_the_signature_and_the_docstring(ledger):
    @ledger.tool(strict=False)
    def refund(attempt: Op, json: str, amount: Annotated[Decimal, Field(gt=0)], op: int = Field(1, description="Kind")):
        """Refund an order.

        Args:
            json: The order.
            amount: In dollars.
        """

    definition = refund.definition("anthropic")
    assert definition["description"] == "Refund an order."
    assert definition["input_schema"] == {
        "type": "object",
        "properties": {
            "json": {"type": "string", "description": "The order."},
            "amount": {"type": "number", "exclusiveMinimum": 0, "description": "In dollars."},
            "op": {"type": "integer", "default": 1, "description": "Kind"},
        },
        "required": ["json", "amount"],
        "additionalProperties": False,
    }
    assert refund("A1", Decimal(-1)).error.code == "invalid_arguments"


def test_values_arrive_with_their_types_and_digits(ledger):
    seen = []

    @ledger.tool
    def order(lines: list[Line], day: date, speed: Speed, count: int, extra, tags: set[str]):
        seen.append((lines, day, speed, count, json.dumps(extra), tags))
        return {"total": lines[0].price}

    price = Decimal("12345678901234567890.120")
    given = ([Line(sku="é", price=price)], date(2030, 1, 2), Speed.fast, 2**64 + 1, {"rate": 0.1}, {"b", "a"})
    answer = order(*given)
    assert seen == [(*given[:4], '{"rate": 0.1}', given[5])]
    assert str(seen[0][0][0].price) == str(answer.result["total"]) == str(price)
    assert f'"total":{price}' in str(answer)


def test_spellings_of_one_decimal_are_one_write(ledger):
    seen = []

    @ledger.tool
    def pay(amount: Decimal):
        seen.append(str(amount))

    answers = [pay(Decimal("19.90")), pay.call('{"amount": 19.9}'), pay.call({"amount": "19.900"})]
    assert ([answer.replayed for answer in answers], seen) == ([False, True, True], ["19.90"])


def test_a_validator_that_refuses_is_a_failure_and_the_function_does_not_run(ledger):
    @ledger.tool
    def refund(order_id: Annotated[str, AfterValidator(known)]):
        pytest.fail("It ran.")

    answer = refund("B2")
    assert (answer.status, "no such order" in answer.error.message) == ("failed", True)


def test_further_arguments_reach_a_function_that_takes_them(ledger):
    assert ledger.tool(lambda first, **rest: [first, rest], name="any")(1, second=2).result == [1, {"second": 2}]


def generator():
    yield


@pytest.mark.parametrize(
    ("function", "options", "words"),
    [
        (lambda *ids: 1, {}, "by name"),
        (lambda self: 1, {}, "bound"),
        (lambda order, op: 1, {}, "first parameter"),
        (generator, {}, "generator"),
        (lambda: 1, {"idenity": []}, "nearest is 'identity'"),
        (lambda: 1, {"fails_on": ["ValueError"]}, "exception classes"),
        ("refund", {}, "by name"),
    ],
)
def test_a_bad_definition_is_refused_at_once(ledger, function, options, words):
    with pytest.raises(TypeError, match=words):
        ledger.tool(function, **options)


def test_bad_calls_record_nothing(ledger):
    tool = ledger.tool(lambda value: 1, name="tool")
    for value in (object(), SecretStr("hunter2"), Decimal("NaN")):
        with pytest.raises((TypeError, ValueError)):
            tool(value)
    with pytest.raises(TypeError, match="tenat"), ledger.context(tenat="A"):
        tool(1)
    with pytest.raises(ValueError, match="not a duration"):
        tool.call({"value": 1}, wait="soon")
    with pytest.raises(TypeError, match="not a parameter"):
        tool.lookup(lambda op, valeu: [])
    assert list(ledger.operations()) == []


@pytest.mark.parametrize("hint", [list[str], list, Sequence[str], Annotated[list[str], "Addresses"], list[str] | None])
def test_each_refuses_a_parameter_that_is_annotated_as_the_list(ledger, hint):
    def send(to): ...

    send.__annotations__["to"] = hint
    with pytest.raises(TypeError, match="annotate it as one item"):
        ledger.tool(send, each="to")


def test_the_items_of_each_may_be_lists(ledger):
    @ledger.tool(each="route")
    def book(route: tuple[str, ...]):
        return "-".join(route)

    assert [item.result for item in book([["JFK", "SEA"], ["SEA"]]).items] == ["JFK-SEA", "SEA"]
