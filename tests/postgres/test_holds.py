"""Holds, undoing, lists, watching and waiting for a caller keep their rules when the calls reach different nodes."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from cluster import DatabaseCase, eventually, request

HOLD_S = 3


def call(node, tool, arguments, **context):
    body = {"tool": tool, "arguments": arguments, "context": context, "wait": "10s"}
    return request(node.port, "POST", "/v1/calls", body)


def verdict(answer):
    return answer.get("error", {}).get("code") or answer["status"]


class AcrossNodes(DatabaseCase):
    def nodes(self, **tools):
        """Two nodes. Each tool's write is an effect at the sandbox, whose subject is the tool's name and the seat."""
        nodes = [self.node() for _ in range(2)]
        for node in nodes:
            file = node.folder / "opledger.yaml"
            settings = json.loads(file.read_text())
            for name, keys in tools.items():
                url = f"http://127.0.0.1:{self.sandbox.port}/refunds"
                send = {"http": {"url": url, "json": {"order": name + " ${args.seat}"}}}
                settings["tools"][name] = {"identity": ["seat"], "send": send, "outcome": {"id": "/id"}, **keys}
            file.write_text(json.dumps(settings))
            node.start()
        return [node.ready() for node in nodes]

    def theatre(self, hold):
        return self.nodes(
            reserve={"hold": hold, "undo": {"tool": "release", "arguments": {"seat": "${args.seat}"}}},
            confirm={"confirms": {"tool": "reserve", "outcome_id": "${args.id}"}},
            release={},
        )

    def box_office(self, **rules):
        """Sells a list of seats. A seat's number is also its price."""
        parameters = {"type": "object", "properties": {"seat": {"type": "array", "items": {"type": "integer"}}}}
        return self.nodes(sell={"parameters": parameters, "each": "seat", "amount": "${args.seat}", **rules})

    def test_of_a_confirm_and_the_lapse_one_wins(self):
        nodes = self.theatre(f"{HOLD_S}s")
        # The first confirm is well in time and the last is late. The others come within moments of the lapse.
        offsets_s = [-HOLD_S, *(ms / 1000 for ms in range(-30, 10, 2)), 0.5]

        def race(seat):
            hold = call(nodes[seat % 2], "reserve", {"seat": seat})
            lapses_at = datetime.strptime(hold["lapses_at"], "%Y-%m-%dT%H:%M:%S.%f%z").timestamp()
            time.sleep(max(0, lapses_at + offsets_s[seat] - time.time()))
            return verdict(call(nodes[1 - seat % 2], "confirm", {"seat": seat, "id": hold["outcome_id"]}))

        with ThreadPoolExecutor(len(offsets_s)) as pool:
            verdicts = list(pool.map(race, range(len(offsets_s))))
        self.assertEqual(set(verdicts), {"succeeded", "hold_lapsed"})
        eventually("the releases", lambda: not any(nodes[0].get("/v1/status")["outstanding"].values()))
        expected = {}
        for seat, each in enumerate(verdicts):
            winner = "confirm" if each == "succeeded" else "release"
            expected |= {f"reserve {seat}": 1, f"{winner} {seat}": 1}
        self.assertEqual(self.sandbox.effects(), expected)

    def test_a_request_is_undone_while_the_other_node_takes_its_writes(self):
        one, other = self.theatre("1h")
        writers = 4

        def write_until_refused(first):
            for seat in range(first, 1000, writers):
                answer = call(other, "reserve", {"seat": seat}, request="r")
                if answer["status"] == "refused":
                    return verdict(answer)
            return "never refused"

        def undone():
            report = request(one.port, "POST", "/v1/undo", {"request": "r", "wait": "10s"})
            return report["status"] != "undoing" and report

        with ThreadPoolExecutor(writers) as pool:
            ends = pool.map(write_until_refused, range(writers))
            eventually("some writes", lambda: len(self.sandbox.effects()) >= writers)
            self.assertEqual(eventually("the undo", undone)["status"], "undone")
            when_undone = self.sandbox.effects()
            self.assertEqual(list(ends), ["request_undone"] * writers)
        seats = {subject.split()[1] for subject in when_undone}
        self.assertEqual(when_undone, {f"{tool} {seat}": 1 for seat in seats for tool in ["reserve", "release"]})
        self.assertEqual(self.sandbox.effects(), when_undone)

    def test_a_list_that_would_pass_a_limit_sends_nothing(self):
        one, other = self.box_office(limits=[{"per": "tenant", "max_amount": 100}])
        self.assertTrue(call(one, "sell", {"seat": [10, 20]})["ok"])
        self.assertEqual(verdict(call(other, "sell", {"seat": [30, 41]})), "limit_exceeded")
        self.assertEqual(self.sandbox.effects(), {"sell 10": 1, "sell 20": 1})
        self.assertTrue(call(other, "sell", {"seat": [10, 20, 30, 40]})["ok"])
        self.assertEqual(self.sandbox.effects(), {f"sell {seat}": 1 for seat in [10, 20, 30, 40]})

    def test_one_approval_covers_a_list(self):
        one, other = self.box_office(approval={"above": 50})
        seats = {"seat": [10, 20, 30]}
        items = call(one, "sell", seats)["items"]
        self.assertEqual([item["status"] for item in items], ["awaiting_approval"] * 3)
        self.assertEqual(self.sandbox.effects(), {})
        self.assertIn(other.cli("approve", items[1]["operation_id"], "--wait", "0s").returncode, [0, 3])
        eventually("the approved list", lambda: call(other, "sell", seats)["ok"])
        self.assertEqual(self.sandbox.effects(), {"sell 10": 1, "sell 20": 1, "sell 30": 1})

    def test_watched_history_is_reported_and_counts_on_another_node(self):
        one, other = self.nodes(sell={"watch": True})
        for node in (one, other):
            self.assertFalse(call(node, "sell", {"seat": 7})["replayed"])
        self.assertEqual(self.sandbox.effects(), {"sell 7": 2})
        self.assertEqual(request(other.port, "GET", "/v1/report")["tools"]["sell"]["replayed"], 1)
        protected, _ = self.nodes(sell={})
        self.assertTrue(call(protected, "sell", {"seat": 7})["replayed"])
        self.assertEqual(self.sandbox.effects(), {"sell 7": 2})

    def test_an_approved_write_waits_for_its_caller_at_any_node(self):
        one, other = self.nodes(sell={"send": "caller", "needs_caller": True, "amount": "9", "approval": {"above": 1}})
        waiting = call(one, "sell", {"seat": 7}, actor="alice")
        self.assertEqual(other.cli("approve", waiting["operation_id"]).returncode, 0)
        self.assertIsNone(request(one.port, "POST", "/v1/tasks", {"tools": ["sell"], "wait": "0s"})["task"])
        self.assertNotIn("task", call(other, "sell", {"seat": 7}, actor="bob"))
        task = call(other, "sell", {"seat": 7}, actor="alice")["task"]
        self.assertEqual(task["operation_id"], waiting["operation_id"])
