"""Keep the machine's speed, and the tests that ran earlier, out of a test's result."""

import pytest
from hypothesis.internal.conjecture import providers

from ga_memory.search import backlog

# Once one of these has run out, the product gives a lesser answer. The hook's deadline even ends the process,
# here pytest, with exit code 0. A test of a budget sets its own, and child processes keep the real ones.
_BUDGETS = (
    "cli.terminal._PROGRESS_LINE_SECONDS",
    "hosts.hooks._DEADLINE_SECONDS",
    "hubs.adapters.common._EMBEDDING_SECONDS",
    "hubs.merge._EMBEDDING_SECONDS",
    "hubs.search._HTTP_SECONDS",
    "hubs.search._REPOSITORY_SECONDS",
    "hubs.server.catalog._WAIT_SECONDS",
    "hubs.server.serve._EMBEDDING_SECONDS",
    "recall.session._INDEX_SECONDS",
    "recall.session._REVISIONS_SECONDS",
    "search.refresh._BATCH_SECONDS",
)


@pytest.fixture(autouse=True)
def ample_time(monkeypatch):
    for name in _BUDGETS:
        monkeypatch.setattr(f"ga_memory.{name}", 300)


@pytest.fixture(autouse=True)
def handed_over(monkeypatch):
    """The homes for which a background process was asked. None starts, since it would race the test."""
    homes = []
    monkeypatch.setattr(backlog, "start_builder", homes.append)
    return homes


def draw_the_same_examples():
    """Even with a seed, Hypothesis mixes in the literals of those of our modules that are imported by then.

    That depends on which tests a process happened to run before. There is no setting to turn it off.
    """
    providers._get_local_constants = lambda: providers._local_constants
