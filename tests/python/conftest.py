import os

import pytest
from support import Listener, Shop

from opledger import Ledger
from opledger.protection import adapter, notices

pytest.register_assert_rewrite("life_of_an_agent")

os.environ.update(OPENAI_AGENTS_DISABLE_TRACING="1", LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false")
os.environ.update(no_proxy="127.0.0.1", NO_PROXY="127.0.0.1")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPLEDGER_URL", raising=False)
    monkeypatch.delenv("OPLEDGER_TOKEN", raising=False)


@pytest.fixture
def shop(tmp_path):
    listener = Listener(tmp_path / "shop.log", "sandbox")
    yield Shop(listener.url)
    listener.kill()


@pytest.fixture
def ledger():
    with Ledger() as ledger:
        yield ledger


@pytest.fixture
def log(caplog, monkeypatch):
    """As in a new process, in which nothing has been said yet."""
    monkeypatch.setattr(notices, "_said", set())
    return caplog


@pytest.fixture
def shared_ledger(ledger, monkeypatch):
    """The one that `protect` uses when it is given none."""
    monkeypatch.setattr(adapter, "_default_ledger", ledger)
