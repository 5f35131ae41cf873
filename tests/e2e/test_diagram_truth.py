"""What the diagram says of restarts, waits and names agrees with what the test did."""
from types import SimpleNamespace

import pytest
from selenium.webdriver.common.keys import Keys

from harness import wait_until
from harness.browser import recorded, watch
from jobs import claims

pytestmark = pytest.mark.xdist_group("browser")

BOX = "((box) => [box.left, box.right])(it.getBoundingClientRect())"


def named(group, names):
    for node, name in zip(group, names):
        node.options += ["--name", name]
    return group


@pytest.mark.parametrize("how", ["kill", "hand_over"])
def test_a_hold_from_before_the_monitor_lasts_through_a_restart(browser, lab, how):
    a, b, _ = group = named(lab.group(3, lease="6s", start=False), "abc")
    group.start().wait_ready()
    job = a.start_client("lock", "x", "-c", "echo inside; until [ -e done ]; do sleep 0.05; done")
    job.wait_for("inside")
    wait_until(lambda: claims(b, "x", "holders")[0]["age_us"] > 2_000_000)
    run = watch(lab, SimpleNamespace(addresses=group.addresses, start=lambda: None))
    run.monitor.wait_for("enters x")

    def hears_a():
        """The monitor shows the hold before it has subscribed. Only a subscriber is told of deferrals."""
        b.client("lock", "-w", "200ms", "x", "true")
        return any(it.get("deferred") for it in recorded(run))

    wait_until(hears_a)
    waiter = b.start_client("lock", "x", "true")
    wait_until(lambda: claims(b, "x", "waiters"))
    getattr(a, how)()
    a.start()
    run.monitor.wait_for(r"(?s)resumes the hold.*a +joins")
    (lab.dir / "done").touch()
    assert (job.wait(), waiter.wait(), run.monitor.stop()) == (0, 0, 0)

    events = recorded(run)
    restart = max(index for index, event in enumerate(events) if event["event"] == "start")
    successor = events[restart]["incarnation"]
    sent = {(it["peer"], it["number"]) for it in events
            if it["event"] == "send" and it["incarnation"] == successor}
    received = {(it["incarnation"], it["number"]) for it in events
                if it["event"] == "receive" and it["peer"] == successor}
    assert set() < received <= sent

    browser.open(run, width=3000)
    browser.press("physical")
    browser.press("fit")
    words = browser.select_all("main text")
    assert ("crashes" in words) == (how == "kill")
    assert ('"stops for a restart"' in run.page.read_text()) == (how == "hand_over")
    assert any(text.startswith("waits for a") for text in words)
    (began, ended), (resumed, _) = sorted(browser.select_all("main .bar.holding", BOX))[:2]
    assert began < 0 < ended <= resumed


def test_a_deferral_says_holds_only_of_a_node_that_has_entered(browser, lab):
    group = named(lab.group(3, "--hold", "20ms", "--rest", "0", loop=True, start=False), ["P0", "P1", "P2"])
    run = watch(lab, group, "--entries", 30)
    assert run.monitor.wait() == 0
    browser.open(run)
    inside, deferrals = set(), 0
    for step in browser.select_all("#run", "JSON.parse(it.textContent).events")[0]:
        {"enter": inside.add, "exit": inside.discard}.get(step["kind"], id)(step["life"])
        if step.get("deferred"):
            deferrals += 1
            assert (" holds demo" in step["text"]) == (step["life"] in inside)
    assert deferrals > 10


@pytest.mark.parametrize("names", [["db0:1234", "db1:1234"], ["web.eu.example:1", "web.us.example:1"]])
def test_a_phone_tells_the_names_apart_and_the_keyboard_shows_its_place(browser, lab, names):
    run = watch(lab, named(lab.group(2, "--hold", "20ms", "--rest", "0", loop=True, start=False), names),
                "--entries", 2)
    assert run.monitor.wait() == 0
    browser.open(run, 390, 760, phone=True)
    assert len(set(browser.select_all(".node-name"))) == 2
    for _ in range(12):
        if not browser.select_all("main:focus"):
            browser.type(Keys.TAB)
    assert browser.select_all("main:focus", "getComputedStyle(it).outlineStyle") == ["solid"]
