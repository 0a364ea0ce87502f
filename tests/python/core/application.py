"""An application for the tests to start, pause and kill. usage: application.py SHOP_URL ACT"""

import os
import signal
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
from support import Shop

from opledger import Ledger

shop, act = Shop(sys.argv[1]), sys.argv[2]
ledger = Ledger()


@ledger.tool(identity=["order_id"], timeout="2s")
def refund_order(op, order_id: str):
    refund = shop.refund(order_id, 500, op.id)
    if act == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    return op.succeeded(refund["id"])


@refund_order.lookup
def find_refund(op, order_id: str):
    return [op.succeeded(refund["id"]) for refund in shop.refunds(order_id, op.id)]


if act == "idle":
    sys.stdin.read()
elif act == "fork":
    refund_order("A1")
    if (child := os.fork()) == 0:
        sys.exit(not refund_order("A2"))
    print(os.waitpid(child, 0)[1], refund_order("A2").replayed)
else:
    print(refund_order("A1").outcome_id)
