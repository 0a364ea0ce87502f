import os

import pytest
from provider import Provider

from opledger import Ledger

os.environ.update(LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false")


@pytest.fixture
def pay():
    return Provider()


@pytest.fixture
def ledger():
    with Ledger() as ledger:
        yield ledger
