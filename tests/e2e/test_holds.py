"""Holds and undoing through the API and the command line, judged by what a warehouse still holds."""

import json
import threading
import time
from datetime import UTC, datetime

from support.case import Case, order
from support.description import ROOT
from support.ledger import eventually
from support.schema import violations
from support.shop import token

SCHEMA = json.loads((ROOT / "docs/opledger.schema.json").read_text())
RELEASE = {"tool": "release", "arguments": {"id": "${op.outcome_id}"}}
OF_A_RESERVE = {"tool": "reserve", "outcome_id": "${args.id}"}


def undo_states(report):
    return [(each["tool"], each["undo"]["state"]) for each in report["operations"]]


class Warehouse(Case):
    """A reservation's id is its product's name. A refund, which has no undo, is the write that stands."""

    def setUp(self):
        super().setUp()
        self.reserved, self.released, self.confirmed = [], [], []
        self.expires_at, self.refuses_releases = None, False
        self.may_answer_releases = threading.Event()
        self.may_answer_releases.set()
        self.addCleanup(self.may_answer_releases.set)
        self.provider.routes |= {
            "POST /reserve": self._reserve,
            "POST /confirm": self._confirm,
            "POST /release": self._release,
            "GET /release": lambda exchange: exchange.reply({"data": self.released}),
        }

    def _reserve(self, exchange):
        self.reserved.append(sku := json.loads(exchange.body)["sku"])
        exchange.reply({"id": sku, "expires_at": self.expires_at})

    def _confirm(self, exchange):
        self.confirmed.append(json.loads(exchange.body)["id"])
        exchange.reply({})

    def _release(self, exchange):
        if self.refuses_releases:
            exchange.reply({"error": {"code": "already_shipped"}}, 422)
            return
        self.released.append(release := json.loads(exchange.body))
        self.may_answer_releases.wait()
        exchange.reply(release)

    def step(self, name, argument, **more):
        body = {argument: f"${{args.{argument}}}", "reference": "${op.id}"}
        return {
            "parameters": {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]},
            "identity": [argument],
            "base_url": self.provider.url,
            "send": {"http": {"url": f"/{name}", "json": body}},
            **more,
        }

    def configure(self, top=None, confirms=None, **reserve):
        """`reserve` changes that tool. With a `hold` there is a tool that confirms it."""
        found = {"http": {"url": "/release"}, "items": "/data", "match": {"/reference": "${op.id}"}, "pages": "single"}
        tools = {
            "refund": self.tool(),
            "reserve": self.step("reserve", "sku", **{"outcome": {"id": "/id"}, "undo": RELEASE, **reserve}),
            "release": self.step("release", "id", undoes=OF_A_RESERVE, lookup=found, outcome={"id": "/id"}),
        }
        if confirms or "hold" in reserve:
            tools["confirm"] = self.step("confirm", "id", confirms=confirms or OF_A_RESERVE)
        self.ledger.configure(tools, **(top or {}))

    def reserve(self, sku, request="r1"):
        return self.ledger.call({"sku": sku}, "--request", request, tool="reserve")

    def assert_released(self, *skus):
        self.assertEqual([release["id"] for release in self.released], list(skus))


class Holds(Warehouse):
    def test_the_providers_expiry_releases_only_what_was_not_confirmed(self):
        self.configure(hold="/expires_at")
        server = self.ledger.serve()
        self.expires_at = int(time.time()) + 3600
        lamp = server.call({"sku": "lamp"}, tool="reserve")
        self.assertEqual(datetime.fromisoformat(lamp["lapses_at"]).timestamp(), self.expires_at)
        self.assertEqual(server.get("/v1/status")["outstanding"]["held"], 1)
        self.assertEqual(self.ledger.ids("--outstanding", "held"), [lamp["operation_id"]])
        confirm = server.call({"id": "lamp"}, tool="confirm")
        eventually(lambda: server.show(lamp)["hold"]["state"] == "confirmed")
        self.assert_has(server.show(lamp)["hold"], confirms=[confirm["operation_id"]])
        self.assert_has(server.show(confirm), confirms=lamp["operation_id"])

        self.expires_at = datetime.fromtimestamp(time.time() + 0.5, UTC).isoformat(timespec="milliseconds")
        desk = server.await_status(server.call({"sku": "desk"}, tool="reserve"), "reversed")
        self.assert_has(desk["hold"], state="lapsed")
        self.assert_has(server.show(desk["undo"]), tool="release", undo_of=desk["operation_id"])
        self.assertLessEqual({"hold", "undo"}, {event["type"] for event in desk["events"]})
        self.assert_refused(server.call({"id": "desk"}, tool="confirm", status=409), "hold_lapsed")
        self.assert_refused(server.call({"id": "sofa"}, tool="confirm", status=422), "precondition_failed")
        self.assertEqual(server.get("/v1/operations?outstanding=held")["operations"], [])
        self.assertEqual(self.confirmed, ["lamp"])
        self.assert_released("desk")

    def test_an_expiry_that_cannot_be_read_goes_to_a_person(self):
        self.configure(hold="/expires_at")
        server = self.ledger.serve()
        self.expires_at = "soon"
        lamp = server.call({"sku": "lamp"}, tool="reserve")
        (waiting,) = eventually(lambda: server.get("/v1/operations?outstanding=undo_failed")["operations"])
        self.assertEqual((waiting["operation_id"], waiting["hold"]["state"]), (lamp["operation_id"], "uncertain"))
        self.assert_released()


class UndoRoute(Warehouse):
    def test_a_request_is_undone_newest_first_and_takes_no_more_writes(self):
        server = self.ledger.serve()
        asked = {"context": {"request": "r1"}}
        lamp = server.call({"sku": "lamp"}, tool="reserve", **asked)
        server.call(order("A"), **asked)
        server.call({"sku": "desk"}, tool="reserve", **asked)
        server.call({"sku": "sofa"}, tool="reserve", context={"request": "r2"})
        body = {"request": "r1", "note": "The courier failed", "by": "Dana"}
        report = server.post("/v1/undo", body, token=server.token("caller"))
        self.assert_has(report, ok=False, status="incomplete", request="r1")
        self.assertEqual(undo_states(report), [("reserve", "done"), ("refund", "cannot"), ("reserve", "done")])
        self.assertEqual(server.post("/v1/undo", body), report)
        remarks = [event["data"] for event in server.show(lamp)["events"] if event["type"] == "undo"]
        self.assert_has(remarks[0], token="caller", by="Dana", note="The courier failed")
        self.assert_refused(server.call({"sku": "rug"}, tool="reserve", status=409, **asked), "request_undone")
        self.assertEqual(self.reserved, ["lamp", "desk", "sofa"])
        self.assert_released("desk", "lamp")

    def test_a_token_undoes_only_in_its_role_and_its_tenants(self):
        callers = [token(name, "caller", [name]) for name in ["north", "south"]]
        self.configure({"tokens": callers + [token(role, role) for role in ["auditor", "approver", "operator"]]})
        server = self.ledger.serve()
        lamp = server.call({"sku": "lamp"}, tool="reserve", token="north", context={"request": "r1"})
        server.call({"sku": "desk"}, tool="reserve", token="south", context={"request": "r1"})
        the_lamp = {"operation_id": lamp["operation_id"]}
        for name in ["auditor", "approver", "south"]:
            server.post("/v1/undo", {"request": "r1", "tenant": "north"}, token=name, status=403)
        server.post("/v1/undo", the_lamp, token="south", status=404)
        self.assert_released()

        self.assert_has(server.post("/v1/undo", {"request": "r1"}, token="south"), ok=True, status="undone")
        self.assert_released("desk")
        server.call({"sku": "sofa"}, tool="reserve", token="north", context={"request": "r1"})
        self.assert_has(server.post("/v1/undo", the_lamp, token="operator"), ok=True)
        self.assert_released("desk", "lamp")
        self.assert_has(server.post("/v1/undo", {"request": "r1", "tenant": "north"}, token="operator"), ok=True)
        self.assert_released("desk", "lamp", "sofa")

    def test_a_body_names_exactly_one_thing(self):
        server = self.ledger.serve()
        lamp = self.reserve("lamp")["operation_id"]
        for body in [{}, {"request": ""}, {"request": "r1", "operation_id": lamp}, {"request": "r1", "wait": "soon"}]:
            with self.subTest(body):
                self.assert_refused(server.post("/v1/undo", body, status=400), "bad_request")
        self.assert_refused(server.get("/v1/operations?outstanding=late", status=400), "bad_request")
        self.assert_released()

    def test_a_server_that_is_killed_in_the_middle_finishes_with_no_caller(self):
        server = self.ledger.serve()
        lamp, desk, _ = (self.reserve(sku) for sku in ["lamp", "desk", "sofa"])
        self.may_answer_releases.clear()
        report = server.post("/v1/undo", {"request": "r1", "wait": "0s"}, status=202)
        self.assert_has(report, ok=False, status="undoing")
        eventually(lambda: self.released)
        self.assert_has(server.show(desk), status="succeeded", outstanding="undoing")
        self.assert_has(server.get("/v1/status")["outstanding"], undoing=3)
        server.kill()
        self.assert_released("sofa")

        self.may_answer_releases.set()
        server = self.ledger.serve()
        server.await_status(lamp, "reversed")
        self.assert_released("sofa", "desk", "lamp")
        late = server.call({"sku": "rug"}, tool="reserve", context={"request": "r1"}, status=409)
        self.assert_refused(late, "request_undone")


class UndoCommand(Warehouse):
    def test_its_exit_status_says_whether_a_write_stands(self):
        lamp = self.reserve("lamp")
        self.assert_has(self.ledger.json("undo", lamp["operation_id"], "--note", "Wrong lamp"), status="undone")
        self.reserve("desk")
        refund = self.ledger.call(order("A"), "--request", "r1")
        self.assertIn(refund["operation_id"], self.ledger.run("undo", "--request", "r1", status=1).stdout)
        self.ledger.run("undo", status=2)
        self.ledger.run("undo", lamp["operation_id"], "--request", "r1", status=2)
        self.assert_released("lamp", "desk")

    def test_a_failed_undo_has_three_ways_out(self):
        lamp, desk, sofa = (self.reserve(sku)["operation_id"] for sku in ["lamp", "desk", "sofa"])
        server = self.ledger.serve()
        self.refuses_releases = True
        self.assert_has(self.ledger.json("undo", "--request", "r1", status=3), status="needs_review")
        self.assertEqual(self.ledger.ids("--outstanding", "undo_failed"), [sofa])
        self.assert_has(server.get("/v1/alerts")["alerts"][0], kind="undo_failed", operation_id=sofa)

        self.ledger.run("resolve", sofa, "--happened")
        eventually(lambda: self.ledger.ids("--outstanding", "undo_failed") == [desk])
        self.ledger.run("resolve", desk, "--not-happened", status=None)
        eventually(lambda: self.ledger.ids("--outstanding", "undo_failed") == [lamp])
        self.refuses_releases = False
        self.ledger.run("undo", lamp)

        report = self.ledger.json("undo", "--request", "r1", status=1)
        self.assertEqual([each["status"] for each in report["operations"]], ["succeeded", "reversed", "reversed"])
        self.assertEqual(set(self.ledger.json("status")["outstanding"].values()), {0})
        self.assert_released("lamp")


class Declarations(Warehouse):
    def test_the_schema_and_check_accept_both_kinds_of_hold(self):
        for hold in ["15m", "/expires_at"]:
            self.configure(hold=hold)
            self.ledger.run("check")
            self.assertEqual(violations(json.loads(self.ledger.config.read_text()), SCHEMA, SCHEMA), [])

    def test_check_refuses_mistakes(self):
        self.ledger.env["STOCK_KEY"] = "unused"
        for mistake, complaint in [
            ({"undo": RELEASE | {"tool": "relase"}}, "undo.tool .*not declared"),
            ({"undo": {"arguments": {}}}, "undo.*tool"),
            ({"undo": RELEASE | {"arguments": {"id": "${env.STOCK_KEY}"}}}, "undo.arguments.id may refer only to"),
            ({"undo": RELEASE | {"arguments": {"id": "${tenant.key}"}}}, "undo.arguments.id may refer only to"),
            ({"hold": "soon"}, "reserve.hold"),
            ({"hold": "15m", "confirms": OF_A_RESERVE | {"tool": "resreve"}}, "confirms.tool .*not declared"),
            ({"confirms": OF_A_RESERVE}, "confirms.tool .*no `hold`"),
        ]:
            with self.subTest(mistake):
                self.configure({"tenants": {"default": {"key": "unused"}}}, **mistake)
                self.assertRegex(self.ledger.run("check", status=2).stderr, complaint)
