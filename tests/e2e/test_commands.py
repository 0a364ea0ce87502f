"""Each command gives the same result whether it opens the store itself or finds a server there."""

import csv
import io
import json
import time

from support.case import LIST, PROVABLE, Case, order
from support.ledger import PATIENCE, eventually


class Alone(Case):
    def setUp(self):
        super().setUp()
        self.ledger.configure(
            {
                "refund": self.tool(approval={"above": 1000}),
                "provable": self.tool(**PROVABLE, listing={**LIST, "amount": "/amount"}),
            }
        )

    def test_call_sends_once_and_replays(self):
        first = self.ledger.call(order("A", reason="broken"), "--call-id", "c1")
        self.assert_has(first, ok=True, status="succeeded", replayed=False, outcome_id="re_1")
        again = self.ledger.json("call", "refund", "-", stdin='{"amount": 5e2, "reason": "damaged", "order": "A"}')
        self.assert_has(again, replayed=True, operation_id=first["operation_id"], ignored_changes=["reason"])
        self.assertRegex(self.ledger.run("call", "refund", json.dumps(order("A"))).stdout, r"outcome_id +re_1\n")
        self.assert_effects("A")

    def test_a_deliberate_repeat_is_itself_sent_once(self):
        first = self.ledger.call(order("A"))
        repeats = [self.ledger.call(order("A"), "--repeat-of", first["operation_id"]) for _ in range(2)]
        self.assertEqual([answer["outcome_id"] for answer in repeats], ["re_2", "re_2"])
        self.assert_effects("A", "A")

    def test_exit_statuses(self):
        self.ledger.call(order("A"), status=0)
        self.assert_refused(self.ledger.call(order("A", 600), status=1), "conflict")
        self.assert_refused(self.ledger.call({"order": "B"}, status=1), "invalid_arguments")
        self.assert_refused(self.ledger.call({}, tool="refnd", status=1), "unknown_tool")
        self.assert_refused(self.ledger.json("show", "op_none", status=1), "not_found")
        self.provider.faults.append(422)
        self.assert_has(self.ledger.call(order("C"), status=1), status="failed")
        self.assert_refused(self.ledger.json("list", "--since", "a while", status=2), "bad_request")
        self.assert_refused(self.ledger.call(order("D"), "--wait", "5", status=2), "bad_request")
        self.assert_has(self.ledger.call(order("E", 2000), status=3), status="awaiting_approval")
        self.assert_effects("A")

    def test_turn_and_tools(self):
        names = [tool["name"] for tool in self.ledger.json("tools", "--format", "anthropic")["tools"]]
        self.assertCountEqual(names, ["refund", "provable"])
        for call_id in ["toolu_1", "toolu_2"]:
            use = {"type": "tool_use", "id": call_id, "name": "refund", "input": order("A")}
            response = {"type": "message", "role": "assistant", "content": [use], "stop_reason": "tool_use"}
            turn = self.ledger.json("turn", "--format", "anthropic", stdin=json.dumps(response))
            self.assert_has(turn["answers"][0], outcome_id="re_1")
            self.assertIn(call_id, json.dumps(turn["results"]))
        self.assert_effects("A")

    def test_resolve_that_it_happened(self):
        doubt = self.in_doubt("A")
        self.assertIn(
            "opledger resolve " + doubt["operation_id"], self.ledger.run("show", doubt["operation_id"]).stdout
        )
        self.assert_has(self.ledger.json("recover", status=3)["unsettled"], needs_review=1)
        self.assert_has(self.ledger.json("status")["oldest_doubt"], operation_id=doubt["operation_id"])
        self.ledger.run("resolve", doubt["operation_id"], status=2)
        self.ledger.run("resolve", doubt["operation_id"], "--happened", "--outcome-id", "re_1", "--note", "Seen")
        self.assert_refused(self.ledger.json("resolve", doubt["operation_id"], "--happened", status=1), "wrong_state")
        (ruling,) = [event["data"] for event in self.ledger.show(doubt)["events"] if event["type"] == "ruling"]
        self.assert_has(ruling, ruling="happened", by="ada", note="Seen", token="local operator")
        self.assert_has(self.ledger.call(order("A")), outcome_id="re_1", replayed=True)
        self.ledger.run("recover")
        self.assert_effects("A")

    def test_resolve_that_it_did_not_happen(self):
        dropped, wanted = self.in_doubt("A", "drop_before"), self.in_doubt("B", "drop_before")
        self.assert_has(self.ledger.json("resolve", dropped["operation_id"], "--not-happened"), status="failed")
        resent = self.ledger.json("resolve", wanted["operation_id"], "--not-happened", "--resend")
        self.assert_has(resent, status="succeeded")
        self.assert_effects("B")

    def test_approve_and_deny(self):
        yes, no = (self.ledger.call(order(name, 2000), status=3)["operation_id"] for name in "AB")
        self.assert_has(self.ledger.json("approve", yes, "--by", "grace"), status="succeeded", outcome_id="re_1")
        self.assert_has(self.ledger.json("deny", no), status="denied")
        self.assert_refused(self.ledger.json("approve", no, status=1), "wrong_state")
        self.assert_has(self.ledger.call(order("B", 2000), status=1), status="denied")
        self.assert_effects("A")

    def test_recheck_waits_for_a_slow_lookup_and_finds_that_the_refund_bounced(self):
        answer = self.ledger.call(order("A"), tool="provable")
        self.provider.effects[0]["status"] = "failed"
        self.provider.routes["GET /refunds"] = lambda each: (time.sleep(0.5), self.provider.list_refunds(each))
        self.assert_has(self.ledger.json("recheck", answer["operation_id"], status=1), status="failed")

    def test_queries(self):
        answers = [self.ledger.call(order(name, amount)) for name, amount in [("A", 100), ("B", 250)]]
        newest_first = [answer["operation_id"] for answer in reversed(answers)]
        self.assertEqual(self.ledger.ids(), newest_first)
        self.assertEqual([line.split()[0] for line in self.ledger.run("list").stdout.splitlines()[1:]], newest_first)
        self.assertEqual([e["type"] for e in self.ledger.show(answers[0])["events"]], ["call", "attempt", "verdict"])
        self.assert_has(self.ledger.json("tail", "-n", 1), type="verdict", operation_id=newest_first[0])
        self.assert_has(self.ledger.json("totals")["totals"][0], count=2, amount=350, currency="USD")
        rows = csv.DictReader(io.StringIO(self.ledger.run("export", "--format", "csv").stdout))
        self.assertEqual([row["operation_id"] for row in rows], newest_first)
        self.assertEqual(self.ledger.json("verify")["events"], len(self.ledger.run("export").stdout.splitlines()))

    def test_reconcile(self):
        self.ledger.call(order("A"), tool="provable")
        self.assert_has(self.ledger.json("reconcile")["tools"][0], ok=True, listed=1, recorded=1)
        self.provider.commit(order("by hand"))
        self.assertIn("unknown_effect", self.ledger.run("reconcile", "provable", status=1).stdout)

    def test_keeping(self):
        erased, pruned = self.ledger.call(order("A")), self.ledger.call(order("B"))
        self.ledger.run("backup", "copy")
        self.assertEqual(self.ledger.ids("--store", "copy"), self.ledger.ids())
        self.ledger.run("erase", erased["operation_id"])
        self.assertEqual([self.ledger.show(answer).get("erased") for answer in (erased, pruned)], [True, None])
        self.assert_has(self.ledger.json("prune", "--before", "0s"), operations=1)
        self.assertEqual([self.ledger.json("guard", *w)["on"] for w in (["--begin"], [], ["--end"])], [1, 1, 0])

    def test_tokens_are_stable_and_differ_by_role(self):
        tokens = [self.ledger.run("token", *role).stdout for role in ([], ["caller"], ["operator"])]
        self.assertEqual(tokens[0], tokens[1])
        self.assertNotEqual(tokens[0], tokens[2])
        self.ledger.run("token", "admin", status=2)

    def test_several_commands_at_once(self):
        calls = [self.ledger.start("call", "refund", json.dumps(order(name)), "--json") for name in "ABC" * 4]
        # A read is refused until the first call has made the store.
        eventually(lambda: self.provider.effects)
        reads = [self.ledger.start(command, "--json") for command in ["list", "totals", "verify", "status"]]
        printed = [process.communicate(timeout=PATIENCE) for process in calls + reads]
        for process, streams in zip(calls + reads, printed, strict=True):
            self.assertEqual(process.returncode, 0, streams)
        self.assertEqual(len({json.loads(out)["outcome_id"] for out, _ in printed[:12]}), 3)
        self.assert_effects("A", "B", "C")

    def test_tail_follows(self):
        self.ledger.call(order("A"))
        tail = self.ledger.start("tail", "--follow", "-n", 1, "--json")
        self.assert_has(json.loads(tail.stdout.readline()), type="verdict")
        answer = self.ledger.call(order("B"))
        self.assert_has(json.loads(tail.stdout.readline()), type="call", operation_id=answer["operation_id"])


class Served(Alone):
    def setUp(self):
        super().setUp()
        self.addCleanup(self.ledger.serve().stop)
