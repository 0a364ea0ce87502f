"""The LangChain adapter inside LangGraph, with a scripted model."""

import asyncio
import json

import pytest
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt
from support import calls_of, define_partial_refund, define_refund

from opledger.langchain import as_tool

CONFIG = {"configurable": {"thread_id": "thread", "opledger": {"actor": "ann", "request": "r1"}}}


def asking(call_id, reason, amount=500):
    arguments = {"order_id": "A1", "amount": amount, "reason": reason}
    return AIMessage("", tool_calls=[{"name": "refund_order", "args": arguments, "id": call_id}])


def agent(tools, *script):
    model = GenericFakeChatModel(messages=iter([*script, AIMessage("Done.")]))
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", tools)
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    return graph.compile(checkpointer=InMemorySaver())


def results(state):
    told = [message for message in state["messages"] if isinstance(message, ToolMessage)]
    return [(message.status, json.loads(message.content)["status"]) for message in told]


def test_the_model_sees_the_arguments_and_not_op(ledger, shop):
    function = convert_to_openai_tool(as_tool(define_refund(ledger, shop)))["function"]
    assert function["description"] == "Refund an order."
    assert list(function["parameters"]["properties"]) == ["order_id", "amount", "reason"]


@pytest.mark.parametrize("is_async", [False, True])
def test_a_retry_under_a_new_id_has_one_effect(ledger, shop, is_async):
    shop.misbehave("drop_after")
    tools = ToolNode([as_tool(define_refund(ledger, shop))])
    graph = agent(tools, asking("call_1", "damaged"), asking("call_2", "broken"), asking("call_3", None, 900))
    asked = {"messages": ["Refund A1"]}
    state = asyncio.run(graph.ainvoke(asked, CONFIG)) if is_async else graph.invoke(asked, CONFIG)
    assert results(state) == [("success", "succeeded"), ("success", "succeeded"), ("error", "refused")]
    assert calls_of(ledger)[:2] == [("call_1", "ann", "r1"), ("call_2", "ann", "r1")]
    assert shop.requests == shop.effects == 1


def test_an_unknown_outcome_is_not_an_error(ledger, shop):
    shop.misbehave("drop_after")
    tools = ToolNode([as_tool(define_refund(ledger, shop, with_lookup=False))])
    with ledger.context(actor="bob"):
        graph = agent(tools, asking("call_1", "damaged"), asking("call_2", "broken"))
        state = graph.invoke({"messages": ["Refund A1"]}, {"configurable": {"thread_id": "thread"}})
    assert results(state) == [("success", "needs_review")] * 2
    assert (calls_of(ledger)[0], shop.effects) == (("call_1", "bob", None), 1)


def test_the_model_can_insist_on_a_near_repeat(ledger, shop):
    refund = define_partial_refund(ledger, shop, similar="10m")
    tool, first = as_tool(refund), refund("A1", 500).operation_id
    assert "repeat_of" in convert_to_openai_tool(tool)["function"]["parameters"]["properties"]
    calls = [
        {"name": "refund_order", "args": {"order_id": "A1", "amount": 499, "repeat_of": repeated}, "id": call_id}
        for call_id, repeated in (("call_1", None), ("call_2", first), ("call_3", first))
    ]
    graph = agent(ToolNode([tool]), *(AIMessage("", tool_calls=[call]) for call in calls))
    state = graph.invoke({"messages": ["Refund A1"]}, CONFIG)
    assert results(state) == [("error", "refused"), ("success", "succeeded"), ("success", "succeeded")]
    assert (json.loads(state["messages"][2].content)["operation_id"], shop.effects) == (first, 2)


def test_the_model_passes_a_list_and_is_told_which_item_to_correct(ledger, shop):
    @ledger.tool(identity=["order_id"], each="order_id")
    def refund_order(op, order_id: str):
        return op.failed("No such order.") if order_id == "A0" else op.succeeded(shop.refund(order_id, 5)["id"])

    tool = as_tool(refund_order)
    assert convert_to_openai_tool(tool)["function"]["parameters"]["properties"]["order_id"]["type"] == "array"
    calls = [
        {"name": "refund_order", "args": {"order_id": orders}, "id": call_id}
        for call_id, orders in (("call_1", ["A1", "A0"]), ("call_2", ["A2", "A1"]))
    ]
    graph = agent(ToolNode([tool]), *(AIMessage("", tool_calls=[call]) for call in calls))
    state = graph.invoke({"messages": ["Refund both"]}, CONFIG)
    assert results(state) == [("error", "failed"), ("success", "succeeded")]
    assert (json.loads(state["messages"][2].content)["error"]["fields"], shop.effects) == (["order_id.1"], 2)


def test_an_interrupt_does_not_undo_its_block(ledger, shop):
    refund = define_refund(ledger, shop)

    def refund_twice(state):
        with ledger.undo_on_error("r1"):
            assert refund("A1", 500)
            interrupt("The other one too?")
            assert refund("A2", 500)
        return {}

    graph = agent(refund_twice, asking("call_1", "damaged"))
    assert "__interrupt__" in graph.invoke({"messages": ["Refund A1"]}, CONFIG)
    graph.invoke(Command(resume="yes"), CONFIG)
    assert shop.effects == 2


def test_a_node_resumed_from_its_checkpoint_does_not_write_again(ledger, shop):
    tools, runs = ToolNode([as_tool(define_refund(ledger, shop))]), []

    def refund_then_ask(state, config):
        runs.append(tools.invoke(state, config))
        interrupt("Tell the customer?")
        return runs[-1]

    graph = agent(refund_then_ask, asking("call_1", "damaged"))
    assert "__interrupt__" in graph.invoke({"messages": ["Refund A1"]}, CONFIG)
    assert results(graph.invoke(Command(resume="yes"), CONFIG)) == [("success", "succeeded")]
    assert [json.loads(run["messages"][0].content)["replayed"] for run in runs] == [False, True]
    assert shop.requests == 1
