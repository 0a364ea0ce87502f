"""opledger's pytest plugin. It does nothing, and imports nothing of opledger's, unless `opledger = true` is set."""

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from opledger.testing import Kit

_KIT: "pytest.StashKey[Kit]" = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("opledger", "Give every opledger Ledger a fresh ledger in memory for each test.", "bool", False)
    parser.addini("opledger_config", "The configuration for a Ledger that names none, if not ./opledger.yaml.")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Before conftest.py or another plugin imports the application."""
    _install(early_config)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    """For a plugin that a conftest.py names, which is too late for the hook above."""
    _install(config)


def _install(config: pytest.Config) -> None:
    if _KIT in config.stash or not config.getini("opledger"):
        return
    from opledger import LedgerError
    from opledger.testing import install

    named = config.getini("opledger_config")
    try:
        kit = config.stash[_KIT] = install(config=config.rootpath / named if named else None)
    except LedgerError as error:
        raise pytest.UsageError(str(error)) from None
    config.add_cleanup(kit.uninstall)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if kit := item.config.stash.get(_KIT, None):
        kit.begin_test()


# Wrappers in the older style, which every version of pytest takes.
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, object, None]:
    kit = item.config.stash.get(_KIT, None)
    if kit:
        # Before the fixtures go: a resend after that would meet the real provider in place of its fake.
        kit.stop_recovery()
    yield
    if kit:
        kit.end_test()


@pytest.fixture
def ledger_kit(request: pytest.FixtureRequest) -> "Iterator[Kit]":
    """Faults, the clock, approvals and counts of runs, for this test's ledgers."""
    if (kit := request.config.stash.get(_KIT, None)) is None:
        pytest.fail("ledger_kit works on no real ledger. Set `opledger = true` in pytest's configuration.", False)
    yield kit
    kit.check_faults_struck()
