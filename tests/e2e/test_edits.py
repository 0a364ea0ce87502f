"""A declaration that is edited while a write is in doubt."""

from support.case import LIST, PROVABLE, Case, order
from support.ledger import eventually
from support.provider import Provider

PATIENT = {"first_delay": "20ms", "max_delay": "100ms", "review_after": "1s"}


class Edits(Case):
    def setUp(self):
        super().setUp()
        self.other = Provider()
        self.addCleanup(self.other.close)

    def review_after_edit(self, fault="drop_after", **changes):
        self.configure(**(PROVABLE | {"provider": {"commit_within": "2s"}}))
        self.provider.routes["GET /refunds"] = lambda exchange: exchange.reply({}, 500)
        self.provider.faults.append(fault)
        doubt = self.ledger.call(order("A1"), "--wait", "200ms", status=3)
        self.provider.routes["GET /refunds"] = self.provider.list_refunds
        self.configure(**(PROVABLE | {"retry": PATIENT} | changes))
        server = self.ledger.serve()

        def is_past_a_lookup_after_the_quiet_time():
            lookups = [event["data"] for event in server.show(doubt)["events"] if event["type"] == "lookup"]
            reasons = [data["reason"] for data in lookups if "reason" in data]
            return reasons and "on its way" not in reasons[-1]

        eventually(is_past_a_lookup_after_the_quiet_time)
        return server, doubt

    def test_a_lookup_at_a_new_address_proves_nothing_of_the_old_one(self):
        server, doubt = self.review_after_edit(base_url=self.other.url)
        self.assertIn("cannot prove absence", str(server.show(doubt)["events"]))
        self.assert_effects("A1")
        self.assertEqual(self.other.effects, [])

    def test_a_lookup_for_a_new_field_proves_nothing_of_the_old_one(self):
        send = {"http": {"url": "/refunds", "json": {"order": "${args.order}", "note": "${op.id}"}}}
        server, doubt = self.review_after_edit(send=send, lookup=LIST | {"match": {"/note": "${op.id}"}})
        self.assertIn("cannot prove absence", str(server.show(doubt)["events"]))
        self.assert_effects("A1")

    def test_nor_does_one_at_an_address_that_the_environment_has_changed(self):
        declared = {"base_url": "${env.SHOP}", "provider": {"commit_within": "200ms"}}
        self.ledger.env["SHOP"] = self.provider.url
        self.configure(base_url="${env.SHOP}", provider={"key_lifetime": "1h"}, retry={"first_delay": "5s"})
        self.provider.faults.append("drop_after")
        doubt = self.ledger.call(order("A1"), "--wait", "300ms", status=3)
        self.ledger.env["SHOP"] = self.other.url
        declared["provider"]["key_lifetime"] = "1h"
        self.configure(**(PROVABLE | {"retry": PATIENT} | declared))
        self.ledger.serve().await_status(doubt, "needs_review")
        self.assertEqual(self.other.seen("POST /refunds"), [])
        self.assert_effects("A1")

    def test_an_account_in_a_query_or_a_header_is_part_of_the_address_but_a_credential_is_not(self):
        cases = [("query", "account", "needs_review"), ("headers", "Shop-Account", "needs_review")]
        for part, name, status in [*cases, ("headers", "X-Api-Key", "succeeded")]:
            with self.subTest(name):
                send = {"http": {"url": "/refunds", "json": {"order": "${args.order}"}, part: {name: "${env.SHOP}"}}}
                self.ledger.env["SHOP"] = "the-first"
                self.configure(send=send, provider={"idempotent": True}, retry={"first_delay": "1s"})
                self.provider.faults.append("drop_before")
                doubt = self.ledger.call(order(name), "--wait", "200ms", status=3)
                self.ledger.env["SHOP"] = "the-second"
                server = self.ledger.serve()
                server.await_status(doubt, status)
                server.stop()

    def test_a_typed_secret_is_not_stored_with_its_revision(self):
        lookup = LIST | {"http": {"url": "/refunds", "headers": {"X-Api-Key": "typed-into-the-file"}}}
        self.configure(lookup=lookup)
        self.ledger.call(order("A1"))
        self.assertEqual(self.ledger.files_holding("typed-into-the-file"), [])

    def test_an_edit_that_leaves_the_lookup_alone_still_lets_absence_be_proven(self):
        send = {"http": {"url": "/refunds", "json": {"order": "${args.order}", "reference": "${op.id}", "new": 1}}}
        server, doubt = self.review_after_edit("drop_before", send=send)
        server.await_status(doubt, "succeeded")
        self.assert_effects("A1")

    def test_a_new_origins_credential_does_not_go_to_the_old_one(self):
        self.assert_credential_stays_with_its_origin(lambda key: key)

    def test_nor_does_one_from_the_environment(self):
        self.assert_credential_stays_with_its_origin(lambda key: "${env.KEY}")

    def assert_credential_stays_with_its_origin(self, header_for):
        def configure(url, key):
            self.ledger.env["KEY"] = key
            send = {"http": {"url": url + "/refunds", "headers": {"X-Api-Key": header_for(key)}, "json": "${args}"}}
            self.configure(send=send, retry={"first_delay": "1s", "max_attempts": 2})

        configure(self.provider.url, "for-the-old-origin")
        self.provider.faults.append(429)
        queued = self.ledger.call(order("A1"), "--wait", "100ms", status=3)
        configure(self.other.url, "for-the-new-origin")
        failed = self.ledger.serve().await_status(queued, "failed")
        self.assertIn("another origin", failed["error"]["message"])
        self.assertEqual([exchange.headers["X-Api-Key"] for exchange in self.provider.requests], ["for-the-old-origin"])
