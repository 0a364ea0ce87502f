import re
from pathlib import Path

from support import REPOSITORY, run_python


def test_the_first_example_refunds_once_though_a_reply_is_lost(shop):
    example = re.search(r"```python\n(.*?)```", (REPOSITORY / "README.md").read_text(), re.DOTALL)[1]
    assert len(example.splitlines()) < 15
    # The same text but for the port, since the usual one may be taken.
    assert "http://127.0.0.1:7412" in example
    Path("example.py").write_text(example.replace("http://127.0.0.1:7412", shop.url))
    shop.misbehave("drop_after")
    assert run_python("example.py") == run_python("example.py") == "re_1\nre_1\n"
    assert (shop.requests, shop.effects) == (2, 1)
