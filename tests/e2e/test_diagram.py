"""--html in a headless browser and --shiviz, each against the recording of the same real run."""
import json
import os
import re
import shutil
from collections import Counter
from types import SimpleNamespace

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from harness import MONITOR, wait_until

# One worker runs them all, so that there is one browser.
pytestmark = pytest.mark.xdist_group("browser")

HOSTILE = ["</script><b>x", "say \"hi\" 'there' \\ &amp;", "two\nlines\u2028", "\x1b[31mred", "<!--<script>"]


@pytest.fixture(scope="module")
def browser(shared_lab):
    port = shared_lab.port()
    shared_lab.start("chromedriver", f"--port={port}").wait_for("started successfully")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
                 "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
                 "--window-size=1500,950", f"--user-data-dir={shared_lab.dir}/chromium",
                 *["--no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(flag)
    options.ignore_local_proxy_environment_variables()
    driver = webdriver.Remote(f"http://127.0.0.1:{port}", options=options)
    yield driver
    driver.quit()


def watch(lab, group, *options):
    """Starts a monitor, and then the group."""
    run = SimpleNamespace(page=lab.fresh_path("html"), log=lab.fresh_path("shiviz"),
                          recording=lab.fresh_path("jsonl"))
    run.monitor = lab.monitor("--plain", "--html", run.page, "--shiviz", run.log, "--record", run.recording,
                              *options, *group.addresses)
    group.start()
    return run


def recorded(run):
    return [line for line in map(json.loads, run.recording.read_text().split("\n")[:-1]) if "event" in line]


def show(browser, run):
    browser.get(run.page.as_uri())
    press(browser, "fit")


def press(browser, button):
    browser.find_element(By.ID, button).click()


def select_all(browser, selector, expression="it.textContent"):
    script = f"return [...document.querySelectorAll(arguments[0])].map((it) => {expression})"
    return browser.execute_script(script, selector)


def marked(browser, selector):
    return {int(index) for index in select_all(browser, f"main {selector}", "it.dataset.event")}


@pytest.fixture(scope="module")
def contended(shared_lab):
    """Three nodes contend for two locks. Then a holder's node is killed and comes back."""
    group = shared_lab.group(3, "--no-retention", lease="2s", start=False)
    run = watch(shared_lab, group)
    group.wait_ready()
    run.monitor.wait_for("joins")
    jobs = [node.start_client("lock", name, "sleep", "0.05") for name in "aab" for node in group]
    assert [job.wait() for job in jobs] == [0] * 9
    group[1].start_client("lock", "a", "-c", "echo inside; sleep 60").wait_for("inside")
    wait_until(lambda: run.monitor.out.count("enters") == 10)
    group[1].kill()
    group[0].client("lock", "a", "true", check=True)
    group[1].start().wait_ready().client("lock", "a", "true", check=True)
    wait_until(lambda: run.monitor.out.count("leaves") == 11)
    assert run.monitor.stop() == 0
    group.stop()
    run.events = recorded(run)
    return run


def vector_pasts(events):
    """The transitive closure of the recorded vectors."""
    place = {(event["incarnation"], event["seq"]): index for index, event in enumerate(events)}
    result = []
    for event in events:
        counted = event["vector"] | {event["incarnation"]: event["seq"] - 1}
        causes = [max((index for (life, seq), index in place.items() if life == who and seq <= most),
                      default=None) for who, most in counted.items()]
        result.append(set().union(*({cause} | result[cause] for cause in causes if cause is not None)))
    return result


def test_there_is_an_arrow_for_each_message_and_a_bar_for_each_hold(browser, contended):
    show(browser, contended)
    messages = {}
    for event in contended.events:
        if event["event"] in ("send", "receive"):
            ends = (event["incarnation"], event["peer"])[::1 if event["event"] == "send" else -1]
            messages[ends, event["number"]] = f"{event['kind']} @{event['timestamp']}"
    assert len(messages) >= 40
    assert Counter(select_all(browser, "main .message text")) == Counter(messages.values())
    kinds = [event["event"] for event in contended.events]
    assert marked(browser, ".bar.holding") == {index for index, kind in enumerate(kinds) if kind == "enter"}
    assert len(marked(browser, ".event.deferred")) == sum(bool(e.get("deferred")) for e in contended.events)
    assert len(select_all(browser, "main .crash")) == 1
    assert not select_all(browser, "main .overlap")
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_a_click_shows_past_and_future_and_a_hover_the_clocks(browser, contended):
    events = contended.events
    past = vector_pasts(events)
    chosen = [index for index, event in enumerate(events) if event["event"] == "exit"][3]
    show(browser, contended)
    mark = browser.find_element(By.CSS_SELECTOR, f".event[data-event='{chosen}']")
    webdriver.ActionChains(browser).move_to_element(mark).perform()
    tooltip = browser.find_element(By.ID, "tooltip").text
    assert f"Lamport clock {events[chosen]['lamport']}\n" in tooltip
    assert re.search(rf"Vector clock .*{events[chosen]['node']}: {events[chosen]['seq']}\b", tooltip)

    mark.click()
    assert marked(browser, ".event.selected") == {chosen}
    assert marked(browser, ".event.past") == past[chosen]
    assert marked(browser, ".event.future") == {index for index, each in enumerate(past) if chosen in each}
    assert marked(browser, ".event:not(.past, .future, .selected)")


def test_the_axis_switches_zooms_and_filters(browser, contended):
    show(browser, contended)
    everything = marked(browser, ".event")
    assert len(everything) == len(contended.events)
    press(browser, "physical")
    xs = select_all(browser, "main .event", "it.transform.baseVal[0].matrix.e")
    times = [event["time_us"] for event in contended.events]
    for x, time in zip(xs, times, strict=True):
        share = (time - min(times)) / (max(times) - min(times))
        assert x == pytest.approx(min(xs) + share * (max(xs) - min(xs)), abs=0.1)
    press(browser, "zoom-in")
    assert marked(browser, ".event") < everything

    Select(browser.find_element(By.ID, "lock")).select_by_visible_text("b")
    press(browser, "fit")
    assert [contended.events[index]["lock"] for index in marked(browser, ".bar.holding")] == ["b"] * 3


def parse_shiviz(path):
    """As ShiViz does: the first line is the expression, and the second the delimiter."""
    expression, delimiter, log = path.read_text().split("\n", 2)
    assert delimiter == ""
    entries = list(re.finditer(f"^{expression.replace('(?<', '(?P<')}$", log, re.MULTILINE))
    assert 2 * len(entries) == len(log.splitlines())
    return [(entry["host"], json.loads(entry["clock"]), entry["event"]) for entry in entries]


def test_shiviz_clocks_count_the_causal_past_without_gaps(contended):
    entries = parse_shiviz(contended.log)
    assert len({host for host, _, _ in entries}) == 4
    for index, (past, (_, clock, _)) in enumerate(zip(vector_pasts(contended.events), entries, strict=True)):
        assert clock == Counter(entries[each][0] for each in past | {index})


def test_a_reclaimed_hold_is_one_section_and_passing_over_is_named(browser, lab):
    a, b, c = group = lab.group(3, lease="4s", start=False)
    for node, name in zip(group, "abc"):
        node.options += ["--name", name]
    run = watch(lab, group)
    group.wait_ready()
    job = a.start_client("lock", "x", "-c", "echo inside; until [ -e done ]; do sleep 0.05; done")
    run.monitor.wait_for("enters x")
    job.wait_for("inside")
    a.restart()
    run.monitor.wait_for("resumes the hold of x that its former self granted")
    (lab.dir / "done").touch()
    assert job.wait() == 0
    b.client("lock", "x", "true", check=True)
    run.monitor.wait_for(r"(?s)resumes.*a +joins")
    c.start_client("lock", "y", "sleep", 60)
    run.monitor.wait_for("enters y")
    c.kill()
    b.client("lock", "z", "true", check=True)
    b.client("lock", "y", "true", check=True)
    assert run.monitor.stop() == 0
    assert "verdict: clean (5 entries" in run.monitor.out

    show(browser, run)
    (resumed,) = marked(browser, ".reclaim")
    assert recorded(run)[resumed]["reclaim"]["resumed"]
    assert resumed in marked(browser, ".bar.holding")
    assert select_all(browser, "main .message.finished")
    assert '"label":"passes over c"' in run.page.read_text()
    assert re.search(r'"label":"c[^"]* is silent, and its request t=\d+ is in the way"', run.page.read_text())
    words = [text.split()[0] for host, _, text in parse_shiviz(run.log) if host.startswith("a")]
    assert [word for word in words if word in ("enters", "resumes", "leaves")] == [
        "enters", "resumes", "leaves"]
    replay = lab.run(MONITOR, "--plain", "--replay", run.recording, check=True)
    assert "resumes the hold of x" in replay.out and "passing over c" in replay.out


def test_an_overlap_is_red_and_one_click_away(browser, lab):
    run = watch(lab, lab.group(2, "-a", "none", "--hold", "200ms", "--rest", "0", loop=True, start=False),
                "--entries", 10)
    assert run.monitor.wait() == 1
    browser.get(run.page.as_uri())
    press(browser, "overlap")
    (selected,) = marked(browser, ".event.selected")
    assert selected in marked(browser, ".bar.overlap")
    assert set(select_all(browser, "main .bar.overlap rect", "getComputedStyle(it).stroke")) == {
        "rgb(210, 31, 38)"}


def test_names_stay_text(browser, lab):
    group = lab.group(2, start=False)
    group[0].options += ["--name", '<img src=x> "a" {b}']
    run = watch(lab, group)
    group.wait_ready()
    for name in HOSTILE:
        group[0].client("lock", name, "true", check=True)
        group[1].client("eventcount", "advance", name, check=True)
    wait_until(lambda: run.monitor.out.count("advances") == len(HOSTILE))
    assert run.monitor.stop() == 0

    show(browser, run)
    shown = ["</script><b>x", "say \"hi\" 'there' \\\\ &amp;", r"two\nlines\u2028", r"\x1b[31mred",
             "<!--<script>"]
    assert set(select_all(browser, "#lock option")) == {"all", *shown}
    assert '<img src=x> "a" {b}' in select_all(browser, ".node-name")
    assert not select_all(browser, "b, img")
    assert len(marked(browser, ".bar.holding")) == len(HOSTILE)
    sentences = [sentence for _, _, sentence in parse_shiviz(run.log)]
    assert all(any(text.startswith(f"enters {name} ") for text in sentences) for name in shown)


def test_a_long_run_is_drawn_as_a_stated_window(browser, lab):
    run = watch(lab, lab.group(3, "--hold", "1ms", "--rest", "0", lease="2s", loop=True, start=False),
                "--entries", 600)
    assert run.monitor.wait(120) == 0
    show(browser, run)
    total = len(recorded(run))
    statement = f"events {total - 4999} to {total} of {total}"
    assert statement in browser.find_element(By.ID, "window").text
    assert statement in run.monitor.err
    assert 5000 <= len(marked(browser, ".event")) == len(parse_shiviz(run.log)) <= 5003
