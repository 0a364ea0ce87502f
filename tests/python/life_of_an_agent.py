"""What every framework must pass, in real processes. `program` is that framework's support_agent.py."""

import json

from support import is_killed, run_python, statuses


class LifeOfAnAgent:
    program = None

    def run(self, shop, *arguments):
        return json.loads(run_python(self.program, shop.url, *arguments))

    def test_a_refusal_is_shown_and_a_retry_runs_once(self, ledger, shop):
        refusal, done, replay = self.run(shop, "ann", "ask", 0, 500, 500)["told"]
        assert refusal.endswith("The amount does not add up.")
        assert done == "re_1 by ann" and replay.startswith("re_1 by ann\n\n[Already done")
        assert (statuses(ledger), shop.effects) == (["failed", "succeeded"], 1)

    def test_a_write_that_was_killed_is_not_run_again(self, ledger, shop):
        assert is_killed(self.program, shop.url, "ann", "die", 500)
        assert json.loads(self.run(shop, "ann", "ask", 500)["told"][-1])["status"] == "needs_review"
        assert shop.effects == 1

    def test_a_result_that_a_kill_lost_is_replayed_and_a_later_turn_writes_again(self, ledger, shop):
        assert is_killed(self.program, shop.url, "ann", "die after", 500)
        assert "Already done" in self.run(shop, "ann", "ask", 500)["told"][-1]
        assert self.run(shop, "ann", "ask", 500)["told"][-1] == "re_2 by ann"

    def test_an_approved_write_runs_in_the_process_that_resumes_it(self, ledger, shop):
        (pause,) = self.run(shop, "ann", "ask", 20000)["pauses"]
        assert pause["tool"] == "refund_order" and "must approve" in pause["message"]
        assert self.run(shop, "bob", "resume")["pauses"] == [pause]
        ledger.approve(pause["operation_id"])
        assert shop.effects == 0
        assert self.run(shop, "cid", "resume") == {"told": ["re_1 by cid"], "pauses": []}
        assert (statuses(ledger), shop.effects) == (["succeeded"], 1)
