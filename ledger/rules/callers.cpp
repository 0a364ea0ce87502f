#include "rules/callers.hpp"

namespace opledger {

void look_for_caller(const NodeView& node, Decision& d) {
  Operation& op = d.op;
  d.lacks_caller = needs_its_caller(op, *d.tool) && !node.has_worker(op, *d.tool, true);
  if (!op.waits_for_caller || d.lacks_caller) return;
  op.waits_for_caller = false;
  // What was read for it before the wait is old by now.
  if (d.tool->facts && op.status == Status::queued && (op.facts_wanted || op.attempts == 0))
    op.facts_wanted = op.age.least;
  d.wake_in(0ms);
}

void wait_for_caller(Decision& d) {
  if (!std::exchange(d.op.waits_for_caller, true))
    d.decide(d.op.status, "Its function needs its caller, so it waits for the same call to be made again.");
}

}  // namespace opledger
