from pathlib import Path

from support import example_in, run_python


def test_the_wrapped_function_refunds_once_though_a_reply_is_lost(shop):
    example = example_in("README.md", "@ledger.tool")
    assert len(example.splitlines()) < 15
    # The same text but for the port, since the usual one may be taken.
    assert "http://127.0.0.1:7412" in example
    Path("example.py").write_text(example.replace("http://127.0.0.1:7412", shop.url))
    shop.misbehave("drop_after")
    assert run_python("example.py") == run_python("example.py") == "re_1\nre_1\n"
    assert (shop.requests, shop.effects) == (2, 1)
