"""Made-up conversations through `opledger rehearse`: each kind of case, its cure, the formats, and bad files."""

import gzip
import json
import re

from support.case import Case, order
from support.description import check_exchange

TRIP = {"trip": "T1", "flight": "HAT136", "card": "visa"}
BOOKED = ("book", TRIP, {"id": "b1"})
BOOKED_AGAIN = ("book", TRIP, {"id": "b2"})
BY_GIFT_CARD = ("book", TRIP | {"card": "gift"}, {"id": "b3"})
CANCELLED = ("cancel", {"booking": "b1"}, {"cancelled": True})
USER = "The user speaks."


class Raised(str):
    """A result that is marked as an error."""


def text_of(result):
    return result if isinstance(result, str) else json.dumps(result)


def as_json(result):
    return json.dumps({"error": result}) if isinstance(result, Raised) else text_of(result)


# Each gives the messages of one call, with the nulls that the vendor's Python SDK dumps.
def openai_chat(id, tool, arguments, result):
    call = {"id": id, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "content": None, "refusal": None, "function_call": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": id, "content": as_json(result)},
    ]


def openai_responses(id, tool, arguments, result):
    return [
        {"type": "reasoning", "id": "rs", "summary": [], "content": None},
        {"type": "function_call", "id": "fc", "call_id": id, "name": tool, "arguments": json.dumps(arguments)},
        {"type": "function_call_output", "call_id": id, "output": as_json(result)},
    ]


def anthropic(id, tool, arguments, result):
    use = {"type": "tool_use", "id": id, "name": tool, "input": arguments, "caller": None}
    content = [{"type": "text", "text": text_of(result)}]
    answer = {"type": "tool_result", "tool_use_id": id, "content": content, "is_error": isinstance(result, Raised)}
    return [{"role": "assistant", "content": [use]}, {"role": "user", "content": [answer]}]


def gemini(_, tool, arguments, result):
    answer = {"id": None, "name": tool, "response": {"error" if isinstance(result, Raised) else "result": result}}
    return [
        {"role": "model", "parts": [{"text": None, "function_call": {"id": None, "name": tool, "args": arguments}}]},
        {"role": "user", "parts": [{"function_call": None, "function_response": answer}]},
    ]


def bedrock(id, tool, arguments, result):
    status, content = ("error", {"text": result}) if isinstance(result, Raised) else ("success", {"json": result})
    return [
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": id, "name": tool, "input": arguments}}]},
        {"role": "user", "content": [{"toolResult": {"toolUseId": id, "status": status, "content": [content]}}]},
    ]


def conversation(*steps, write=anthropic):
    words = {gemini: {"parts": [{"text": USER}]}, bedrock: {"content": [{"text": USER}]}}.get(write, {"content": USER})
    messages = []
    for number, step in enumerate([USER, *steps]):
        messages += [{"role": "user", **words}] if step == USER else write(f"call_{number}", *step)
    return messages


def json_lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


class RehearsalCase(Case):
    def setUp(self):
        super().setUp()
        self.ledger.config.unlink()
        self.file = self.ledger.folder / "chats.jsonl"

    def record(self, *conversations):
        self.file.write_text(json_lines(*(conversation(*steps) for steps in conversations)))

    def rehearse(self, *words, format="anthropic", **options):
        report = self.ledger.json("rehearse", self.file.name, "--format", format, *words, **options)
        check_exchange("GET", "/v1/report", None, 200, "application/json", report)
        return report

    def counts(self, *words, tool="book", **options):
        return self.rehearse(*words, **options)["tools"][tool]


class Cures(RehearsalCase):
    def assert_cured(self, kind, keys, *words, declared=None):
        """Pastes each printed suggestion in turn. Among them they have `keys`, and each must change the one case."""
        self.ledger.configure(declared or {})
        [case] = self.rehearse(*words)["cases"]
        self.assertEqual(case["kind"], kind)
        printed = self.ledger.run("rehearse", self.file.name, "--format", "anthropic", *words).stdout
        blocks = re.findall(r"^(?:    \S+:\n(?:      .*\n)+)+", printed, re.MULTILINE)
        self.assertEqual(len(blocks), len(case["suggestions"]), printed)
        offered = set()
        for block in blocks:
            tools = {name: dict(declaration) for name, declaration in (declared or {}).items()}
            for tool, lines in re.findall(r"    (\S+):\n((?:      .*\n)+)", block):
                for key, value in re.findall(r"(\w+): (.*)", lines):
                    tools.setdefault(tool, {})[key] = json.loads(value)
                    offered.add(key)
            if declared:
                self.ledger.configure(tools)
            else:
                self.ledger.config.write_text("tools:\n" + block)
            with self.subTest(block):
                self.assertNotIn(kind, [each["kind"] for each in self.rehearse(*words)["cases"]])
        self.assertLessEqual(set(keys), offered, printed)
        return case

    def test_a_double_booking_that_differs_in_its_payment(self):
        self.record([BOOKED, BY_GIFT_CARD])
        case = self.assert_cured("near_repeat", ["identity", "ignore", "similar"])
        self.assertEqual(case["differs"], ["card"])
        self.assertEqual(case["earlier"]["place"], "chats.jsonl:1, message 2")
        self.assertEqual(case["call"]["place"], "chats.jsonl:1, message 4")

    def test_a_second_refund_of_one_order_with_another_amount(self):
        self.record([("refund", order("A1024", amount), {"id": amount}) for amount in [5000, 4999]])
        self.assert_cured("near_repeat", ["identity", "similar"])

    def test_a_rebooking_after_a_cancel_that_would_be_swallowed(self):
        self.record([BOOKED, USER, CANCELLED, USER, BOOKED_AGAIN])
        case = self.assert_cured("replayed", ["replay_scope"])
        self.assertEqual([write["tool"] for write in case["between"]], ["cancel"])
        declared = {"book": {"identity": ["trip", "flight"]}}
        self.assert_cured("replayed", ["undoes"], "--request-per-turn", declared=declared)

    def test_a_second_write_that_too_narrow_an_identity_would_refuse(self):
        self.record([BOOKED, ("book", TRIP | {"flight": "HAT9"}, {"id": "b2"})])
        case = self.assert_cured("refused", ["identity"], declared={"book": {"identity": ["trip"]}})
        self.assertEqual(case["code"], "conflict")

    def test_a_second_write_that_differs_only_in_what_is_ignored(self):
        self.record([("mail", {"to": "mia", "text": text}, {"sent": True}) for text in ["Booked", "Cancelled"]])
        self.assert_cured("replayed", ["ignore"], declared={"mail": {"ignore": ["text"]}})

    def test_an_error_that_would_go_to_a_person_each_time(self):
        self.record(*[[("book", TRIP, Raised(f"SoldOut: flight {number}"))] for number in range(3)])
        self.assert_has(self.assert_cured("review", ["fails_on"]), error="SoldOut", count=3)

    def test_a_read_that_would_be_replayed(self):
        self.record([("get_seats", {"flight": "HAT136"}, {"free": free}) for free in [3, 2]])
        self.assert_cured("replayed", ["read_only"])

    def test_a_timeout_is_not_offered_as_a_refusal(self):
        self.record([("book", TRIP, Raised("TimeoutError: no answer"))])
        self.assert_has(self.rehearse()["cases"][0], kind="review", suggestions=[])

    def test_a_suggestion_says_what_it_would_stop_elsewhere(self):
        self.record([BOOKED, BY_GIFT_CARD], [BOOKED, BY_GIFT_CARD], [BOOKED, ("book", TRIP | {"flight": "HAT9"}, {})])
        suggestions = self.rehearse()["cases"][0]["suggestions"]
        costs = {next(iter(each["lines"]["book"])): each["elsewhere"]["stopped"] for each in suggestions}
        self.assertEqual(costs, {"identity": 1, "ignore": 1, "resource": 2})


class Reading(RehearsalCase):
    def test_the_five_formats_give_one_report(self):
        steps = [BOOKED, BOOKED_AGAIN, USER, BOOKED_AGAIN, ("pay", {}, Raised("Declined"))]
        for write in [openai_chat, openai_responses, anthropic, gemini, bedrock]:
            format = write.__name__.replace("_", "-")
            with self.subTest(format):
                self.file.write_text(json_lines(conversation(*steps, write=write)))
                tools = self.rehearse(format=format)["tools"]
                self.assert_has(tools["book"], calls=3, sent=1, replayed=2)
                self.assert_has(tools["pay"], calls=1, reviews=1)
                self.assert_has(self.counts("--request-per-turn", format=format), sent=2, replayed=1, near_repeats=1)

    def test_every_shape_of_file_and_conversations_are_kept_apart(self):
        self.ledger.configure({"book": {"identity": ["trip"]}})
        messages = conversation(BOOKED, BOOKED_AGAIN)
        for content, count in [
            (json_lines(messages, {"messages": messages}).encode(), 2),
            (gzip.compress(json_lines(messages, messages).encode()), 2),
            (json.dumps([messages, {"messages": messages}], indent=1).encode(), 2),
            (json.dumps(messages, indent=1).replace("\n", "\r\n").encode("utf-8-sig"), 1),
            (json_lines(*messages).encode(), 1),
        ]:
            self.file.write_bytes(content)
            self.assert_has(self.counts(), sent=count, replayed=count)
        self.assert_has(self.counts(self.file.name, "-", stdin=json_lines(messages)), sent=3, replayed=3)

    def test_errors_marks_refusals_after_which_a_retry_runs(self):
        self.record([("book", TRIP, "Error: sold out"), BOOKED])
        self.assert_has(self.counts(), sent=1, replayed=1)
        self.assert_has(self.counts("--errors", "^Error"), sent=2, replayed=0, reviews=0, near_repeats=0)

    def test_a_call_with_no_result_is_a_doubt_unless_the_tool_could_settle_it(self):
        self.file.write_text(json_lines(conversation(("refund", order("A"), {}))[:-1]))
        self.assert_has(self.counts(tool="refund"), reviews=1)
        self.configure(provider={"key_lifetime": "24h"})
        self.assert_has(self.counts(tool="refund"), reviews=0)

    def test_it_applies_the_rules_and_sends_and_stores_nothing(self):
        self.configure(approval={"above": 1000}, limits=[{"per": "tenant", "max_count": 2}])
        self.record([("refund", each, {"id": "re"}) for each in [order("A"), order("A"), order("B", 2000), order("C")]])
        self.assert_has(self.counts(tool="refund"), calls=4, sent=1, replayed=1, approvals=1, refused=1)
        self.assertEqual(self.provider.requests, [])
        self.assertCountEqual(self.ledger.folder.iterdir(), [self.ledger.config, self.file])

    def test_a_bad_file_gets_its_line_and_the_cause(self):
        good = json_lines(conversation(BOOKED)).encode()
        for content, wanted in [
            (good + good[:-20], r":2\b.*not closed"),
            (good + b'[{"role": user}]\n', r":2\b.*not valid"),
            (good + b"trip,flight\n", r":2\b.*must be JSON"),
            (good + b'{"messages": [7]}\n', r":2, message 1.*not a message"),
            (good + b'{"type": "chat", "history": []}\n', r":2, message 1.*not a message"),
            (good + json_lines(conversation(BOOKED, write=bedrock)).encode(), r":2\b.*bedrock, not anthropic"),
            (good.decode().encode("utf-16"), r":1\b.*UTF-8"),
            (gzip.compress(good)[:-20], r".*unexpected end"),
        ]:
            with self.subTest(wanted):
                self.file.write_bytes(content)
                done = self.ledger.run("rehearse", self.file.name, "--format", "anthropic", status=2)
                self.assertRegex(done.stderr, self.file.name + wanted)
                self.assertEqual(done.stdout, "")

    def test_a_models_text_cannot_steer_the_terminal(self):
        self.record([("book", {"\x1b[2Jnote": "\x1b[2J\u202e"}, "\x1b[2J")] * 2 + [("pay", {}, Raised("\x1b[2J"))])
        printed = self.ledger.run("rehearse", self.file.name, "--format", "anthropic").stdout
        self.assertIn("note", printed)
        self.assertNotRegex(printed, "[\x1b\u202e]")
