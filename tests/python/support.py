"""The practice shop, a real server, and waiting for conditions."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

BINARY = os.environ["OPLEDGER_BIN"]
REPOSITORY = Path(__file__).resolve().parents[2]
PATIENCE = 60
# For the agents in `life_of_an_agent`. The timeout is how long a killed attempt takes to become a doubt.
RULES = {"refund_order": {"amount": "${args.amount}", "currency": "USD", "approval": {"above": 10000}, "timeout": "3s"}}


def eventually(condition):
    give_up_at = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < give_up_at, "The condition never came true."
        time.sleep(0.03)
    return value


def reaches(ledger, operation_id, status):
    eventually(lambda: ledger.operation(operation_id)["status"] == status)
    return ledger.operation(operation_id)


def run_python(*arguments):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, timeout=PATIENCE * 2)
    assert done.returncode == 0, done.stderr
    return done.stdout


class Listener:
    """An opledger command that listens on a free port."""

    def __init__(self, log, *command, address="127.0.0.1:0"):
        with log.open("w") as output:
            self.process = subprocess.Popen([BINARY, *command, "--listen", address], stdout=output, stderr=output)
        self.url = eventually(lambda: re.search(r"(https?://127\.0\.0\.1:\d+)\D", log.read_text()))[1]

    def kill(self):
        self.process.kill()
        self.process.wait()


class Shop:
    def __init__(self, url):
        self.url = url

    def ask(self, path, body=None, headers=None):
        data = None if body is None else json.dumps(body).encode()
        with urllib.request.urlopen(
            urllib.request.Request(self.url + path, data, headers or {}), None, PATIENCE
        ) as reply:
            return json.load(reply)

    def refund(self, order, amount, reference=None, key=None):
        body = {"order": order, "amount": amount, "reference": reference}
        return self.ask("/refunds", body, {"Idempotency-Key": key} if key else {})

    def refunds(self, order, reference):
        return [each for each in self.ask(f"/refunds?order={order}")["data"] if each["reference"] == reference]

    def misbehave(self, *faults):
        self.ask("/faults", {"faults": faults})

    @property
    def effects(self):
        return self.ask("/counts")["effects"]

    @property
    def requests(self):
        return self.ask("/counts")["requests"]


def define_refund(ledger, shop, *, with_lookup=True, **options):
    """A tool that sends no key, so that any second send would be a second refund."""

    @ledger.tool(identity=["order_id"], ignore=["reason"], **options)
    def refund_order(op, order_id: str, amount: int, reason: str | None = None):
        """Refund an order."""
        return op.succeeded(shop.refund(order_id, amount, op.id)["id"], {"amount": amount})

    if with_lookup:

        @refund_order.lookup
        def find_refund(op, order_id):
            return [op.succeeded(refund["id"]) for refund in shop.refunds(order_id, op.id)]

    return refund_order


def define_partial_refund(ledger, shop, **options):
    """Another amount is another refund of the same order. It has no key and no lookup."""

    @ledger.tool(resource="order:${args.order_id}", amount="${args.amount}", currency="USD", **options)
    def refund_order(op, order_id: str, amount: int):
        return op.succeeded(shop.refund(order_id, amount, op.id)["id"])

    return refund_order


def example_in(page, telling):
    """The manual's one Python example that has the text `telling`."""
    blocks = re.findall(r"```python\n(.*?)```", (REPOSITORY / page).read_text(), re.DOTALL)
    (block,) = [each for each in blocks if telling in each]
    return block


def statuses(ledger):
    """Of all operations, oldest first."""
    return [operation["status"] for operation in ledger.operations()][::-1]


def is_killed(*arguments):
    done = subprocess.run([sys.executable, *map(str, arguments)], timeout=PATIENCE * 2)
    return done.returncode == -signal.SIGKILL


def calls_of(ledger):
    """The id, actor and request of each call on record."""
    events = [event for event in ledger.events() if "call_id" in event.get("data", {})]
    return [tuple(event["data"].get(name) for name in ("call_id", "actor", "request")) for event in events]


def unwritable():
    """A value that JSON cannot hold, even as text."""
    circle = []
    circle.append(circle)
    return circle
