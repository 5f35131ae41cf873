"""Fixtures for tests on real processes. harness/__init__.py shows how a test reads."""
import signal

import pytest

from harness import Lab

# A shell's background job ignores these, and so would every process under test.
for number in (signal.SIGINT, signal.SIGQUIT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, signal.SIG_DFL)


@pytest.fixture
def lab():
    """Owns a test's directory, ports and processes."""
    with Lab() as lab:
        yield lab


@pytest.fixture(scope="module")
def shared_lab():
    """A lab for what the tests of one file share, such as a group that none of them harms."""
    with Lab() as lab:
        yield lab


@pytest.fixture
def name(request):
    """A lock of the test's own, for use on a shared group."""
    return "".join(letter if letter.isalnum() else "_" for letter in request.node.name)[-100:]


@pytest.fixture(scope="session")
def browser():
    """One Chromium for all who ask. They are in the xdist_group "browser", so that one worker runs them."""
    from harness.browser import Browser  # most workers never need Selenium

    with Lab() as lab, Browser(lab) as browser:
        yield browser


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Divides the tests among the workers. One worker runs all the tests of an xdist_group, in turn.

    Most tests only wait, so there are many more workers than cores. The few that keep a core busy are in the
    groups "computing", "floods" and "browser", so that no more than three of them run at once. Those groups
    take longest, so they start first. The tests that use a file's `shared_lab` form a group too, or else each
    worker would start the shared nodes for itself.
    """
    items.sort(key=lambda item: not item.get_closest_marker("xdist_group"))
    for item in items:
        if "shared_lab" in item.fixturenames and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """Shows with a failure what the test's processes printed."""
    report = (yield).get_result()
    if report.failed:
        for lab in (getattr(item, "funcargs", None) or {}).values():
            if isinstance(lab, Lab):
                report.sections.extend(lab.transcripts())
