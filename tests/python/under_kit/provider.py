"""A user's fake of a payment provider, which dedupes on keys."""

from types import SimpleNamespace


class Provider:
    def __init__(self):
        self.made = []

    def refund(self, order, amount, key=None, reference=None, timeout=None):
        if seen := [each for each in self.made if key and each.key == key]:
            return seen[0]
        made = SimpleNamespace(id=f"re_{len(self.made) + 1}", order=order, amount=amount, key=key, reference=reference)
        self.made.append(made)
        return made

    def refunds(self, order):
        return [each for each in self.made if each.order == order]

    def count(self):
        return len(self.made)


def define_refund(ledger, pay, *, sends_key=False, finds=None, **options):
    """`finds` says whether the lookup takes a refund for the operation's."""

    @ledger.tool(**{"identity": ["order"], **options})
    def refund(op, order: str, amount: int = 5):
        return op.succeeded(pay.refund(order, amount, op.key if sends_key else None, op.id).id)

    if finds:
        refund.lookup(lambda op, order: [op.succeeded(each.id) for each in pay.refunds(order) if finds(op, each)])
    return refund


def by_reference(op, refund):
    return refund.reference == op.id
