"""What --html draws and --shiviz writes, each against the recording of the same real run."""
import json
import re
from collections import Counter
from itertools import pairwise

import pytest
from selenium import webdriver
from selenium.webdriver.support.select import Select

from harness import MONITOR, RAA, wait_until
from harness.browser import recorded, watch

pytestmark = pytest.mark.xdist_group("browser")

HOSTILE = ["</script><b>x", "say \"hi\" 'there' \\ &amp;", "two\nlines\u2028", "\x1b[31mred", "<!--<script>"]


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
    browser.show(contended)
    messages = {}
    for event in contended.events:
        if event["event"] in ("send", "receive"):
            ends = (event["incarnation"], event["peer"])[::1 if event["event"] == "send" else -1]
            messages[ends, event["number"]] = f"{event['kind']} @{event['timestamp']}"
    assert len(messages) >= 40
    labels = [text.removesuffix(", now joined") for text in browser.select_all("main .message text")]
    assert Counter(labels) == Counter(messages.values())
    kinds = [event["event"] for event in contended.events]
    assert browser.marked(".bar.holding") == {index for index, kind in enumerate(kinds) if kind == "enter"}
    assert len(browser.marked(".event.deferred")) == sum(bool(e.get("deferred")) for e in contended.events)
    assert len(browser.select_all("main .crash")) == 1
    stamps = {f"t={event['stamp']}" for event in contended.events if event.get("kind") == "REQUEST"}
    assert set() < set(browser.select_all("main .stamp")) <= stamps
    assert not browser.select_all("main .overlap")
    *firsts, again = [index for index, kind in enumerate(kinds) if kind == "start"]
    tooltips = browser.hover_all(".event.milestone")
    assert " restarts\n" in tooltips[again] and all(" starts\n" in tooltips[first] for first in firsts)
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_a_click_shows_past_and_future_and_a_hover_the_clocks(browser, contended):
    events = contended.events
    past = vector_pasts(events)
    chosen = [index for index, event in enumerate(events) if event["event"] == "exit"][3]
    browser.show(contended)
    mark = browser.find(f".event[data-event='{chosen}']")
    webdriver.ActionChains(browser).move_to_element(mark).perform()
    tooltip = browser.find("#tooltip").text
    assert f"Lamport clock {events[chosen]['lamport']}\n" in tooltip
    assert re.search(rf"Vector clock .*{events[chosen]['node']}: {events[chosen]['seq']}\b", tooltip)

    mark.click()
    assert browser.marked(".event.selected") == {chosen}
    assert browser.marked(".event.past") == past[chosen]
    assert browser.marked(".event.future") == {index for index, each in enumerate(past) if chosen in each}
    assert browser.marked(".event:not(.past, .future, .selected)")


def test_a_vector_counts_all_of_the_past_and_not_only_the_peers_in_view(browser, contended):
    events = contended.events
    names = {}
    for event in events:
        name = event["node"] + " (life 2)" * (event["node"] in names.values())
        names.setdefault(event["incarnation"], name)
    browser.show(contended)
    tooltips = browser.hover_all(".event")
    completed = 0
    for index, past in enumerate(vector_pasts(events)):
        counts = Counter()
        for each in past | {index}:
            counts |= {names[who]: seq for who, seq in events[each]["vector"].items()}
        vector = re.search(r"Vector clock \[(.*)\]", tooltips[index])[1]
        shown = Counter({name: int(seq) for name, seq in re.findall(r"(\w[^,]*): (\d+)", vector)})
        assert shown == counts and len(shown) >= 3
        completed += len(counts) > len(events[index]["vector"])
    assert completed


def test_the_legend_explains_every_mark(browser, contended):
    browser.show(contended)
    assert not browser.unexplained()
    browser.press("physical")
    assert not browser.unexplained()


def test_the_axis_switches_zooms_and_filters(browser, contended):
    browser.show(contended)
    everything = browser.marked(".event")
    assert len(everything) == len(contended.events)
    browser.press("physical")
    xs = browser.places()
    times = [event["time_us"] for event in contended.events]
    (first, x1), *_, (last, x2) = browser.select_all(
        "main .axis text[text-anchor=middle]", "[1e6 * it.textContent, it.x.baseVal[0].value]")
    moved = browser.select_all("main .spread", "[it.x.baseVal.value, it.width.baseVal.value]")
    for index, time in enumerate(times):
        true = x1 + (time - min(times) - first) * (x2 - x1) / (last - first)
        assert xs[index] == pytest.approx(true, abs=0.1) or any(
            left - 0.1 < true <= xs[index] < left + width + 0.1 for left, width in moved)
    browser.press("zoom-in")
    assert browser.marked(".event") < everything

    Select(browser.find("#lock")).select_by_visible_text("b")
    browser.press("fit")
    assert [contended.events[index]["lock"] for index in browser.marked(".bar.holding")] == ["b"] * 3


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

    browser.show(run)
    (resumed,) = browser.marked(".reclaim")
    assert recorded(run)[resumed]["reclaim"]["resumed"]
    assert resumed in browser.marked(".bar.holding")
    assert browser.select_all("main .message.finished")
    assert '"label":"passes over c"' in run.page.read_text()
    assert re.search(r'"label":"c[^"]* is silent, and its request t=\d+ is in the way"', run.page.read_text())
    words = [text.split()[0] for host, _, text in parse_shiviz(run.log) if host.startswith("a")]
    assert [word for word in words if word in ("enters", "resumes", "leaves")] == [
        "enters", "resumes", "leaves"]
    replay = lab.run(MONITOR, "--plain", "--replay", run.recording, check=True)
    assert "resumes the hold of x" in replay.out and "passing over c" in replay.out


def test_a_durable_hold_is_one_bar_from_its_grant_to_its_end(browser, lab):
    a, b, c = group = lab.group(3, lease="2s", state=True, start=False)
    run = watch(lab, group)
    group.wait_ready()
    a.client("acquire", "x", "--ttl", "1h", "--owner", "<b>one", check=True)
    waiter = b.start_client("acquire", "x", "--ttl", "1h", "--owner", "two")
    run.monitor.wait_for(r"(?s)requests x.*requests x")
    c.client("release", "x", "--owner", "<b>one", check=True)
    assert waiter.wait() == 0
    run.monitor.wait_for("for 'two'")
    assert run.monitor.stop() == 0

    browser.show(run)
    entries = [index for index, event in enumerate(recorded(run)) if event["event"] == "enter"]
    assert browser.marked(".bar.holding") == browser.marked(".bar.durable") == set(entries)
    (_, first_end), (second, _) = browser.select_all(
        "main .bar.durable rect", "[it.x.baseVal.value, it.x.baseVal.value + it.width.baseVal.value]")
    assert browser.places()[entries[0]] < first_end <= second
    first, last = browser.select_all("main .caption.holding")
    assert first == "<b>one holds x" and re.fullmatch(r"two holds x, 59 min \d\d s left at the end", last)
    assert not browser.select_all("b")
    assert not browser.unexplained()


def test_an_overlap_is_red_and_one_click_away(browser, lab):
    run = watch(lab, lab.group(2, "-a", "none", "--hold", "200ms", "--rest", "0", loop=True, start=False),
                "--entries", 10)
    assert run.monitor.wait() == 1
    browser.open(run)
    browser.press("overlap")
    (selected,) = browser.marked(".event.selected")
    assert selected in browser.marked(".bar.overlap")
    assert set(browser.select_all("main .bar.overlap rect", "getComputedStyle(it).stroke")) == {
        "rgb(210, 31, 38)"}
    named = re.findall(r"\S+:\d+", browser.find("#overlap").text)
    assert sorted(named) == sorted({event["node"] for event in recorded(run)})
    assert len(browser.select_all("main .bar.overlap:not(.aside)")) == 2
    assert "no chain of messages" in browser.find("#explanation").text
    assert not browser.unexplained()


def cross(arrow, line):
    def side(a, b, c):
        return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]) > 0

    return any(side(*arrow, a) != side(*arrow, b) and side(a, b, arrow[0]) != side(a, b, arrow[1])
               for a, b in pairwise(line))


def test_what_crosses_a_cut_is_marked_and_is_what_verify_finds_in_flight(browser, lab):
    a, _, c = group = lab.group(3, "--patience", "never", "--no-retention", lease="4s", state=True,
                                start=False)
    for node, name in zip(group, "abc"):
        node.options += ["--name", name, "-v"]
    run = watch(lab, group)
    group.wait_ready()
    flying = {}

    def seen(deed):
        """In a's own log: the recording waits for whatever a frozen c has yet to publish."""
        return a.process.output.count(deed)

    def verify(take):
        if take.wait() != 0:  # a slow machine made c seem down
            return None
        at = int(take.out)
        wait_until(lambda: [it["at"] for it in recorded(run) if it["event"] == "checkpoint"].count(at) == 3)
        state = lab.run(RAA, "checkpoint", "verify", *(node.state_dir for node in group), "--at", at,
                        "--json", check=True)
        links = json.loads(state.out)["links"]
        flying[at] = Counter({(link["from"], link["to"]): link["in_flight"] for link in links})
        return flying[at]

    def catch_a_reply():
        """a takes its state on the last AGREED, which is c's, and c's REPLY comes right behind it."""
        agreed, requests = seen("receives AGREED"), seen("sends REQUEST")
        c.freeze()
        take = a.start_client("checkpoint", "take")
        wait_until(lambda: seen("receives AGREED") > agreed or not take.running)
        job = a.start_client("lock", "x", "true")
        wait_until(lambda: seen("sends REQUEST") > requests)
        c.thaw()
        job.wait()
        return verify(take)

    wait_until(lambda: verify(c.start_client("checkpoint", "take")) is not None)
    wait_until(catch_a_reply)
    run.monitor.stop()

    browser.show(run)
    points = "[...it.points].map(({x, y}) => [x, y])"
    arrows = dict(browser.select_all("main .target", f"[Number(it.parentNode.dataset.message), {points}]"))
    tooltips = browser.hover_all(".message")
    for at, links in flying.items():
        (line,) = browser.select_all(f"main .cut[data-at='{at}'] polyline", points)
        crossing = {index for index, arrow in arrows.items() if cross(arrow, line)}
        assert Counter(re.search(r"from (.) to (.)", tooltips[index]).groups() for index in crossing) == links
        assert crossing == {index for index, text in tooltips.items() if re.search(rf"at T={at}\b", text)}
    caught = {index for index, text in tooltips.items() if "In flight" in text}
    for axis in ("logical", "physical"):
        browser.press(axis)
        assert set(browser.select_all("main .in-flight", "Number(it.dataset.message)")) == caught
        assert not browser.unexplained()


def test_a_run_without_locks_has_its_title_its_values_and_an_overview(browser, lab):
    producer, consumer = group = lab.group(2, start=False)
    run = watch(lab, group)
    group.wait_ready()
    waiter = consumer.start_client("eventcount", "await", "FULL", 1)
    run.monitor.wait_for("awaits FULL")
    producer.client("eventcount", "advance", "FULL", check=True)
    assert waiter.wait() == 0
    run.monitor.wait_for("sees FULL")
    run.monitor.stop()

    browser.show(run)
    assert browser.find("#title").text == "Eventcounts on 2 nodes"
    assert any(text.startswith("VALUE FULL = 1 @") for text in browser.select_all("main .message text"))
    for line in (0.25, 0.75):
        (pixels,) = browser.select_all(
            "#overview", f"[...it.getContext('2d').getImageData(0, {line} * it.height, it.width, 1).data]")
        assert any(red < 200 and alpha == 255 for red, alpha in zip(pixels[::4], pixels[3::4]))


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

    browser.show(run)
    shown = ["</script><b>x", "say \"hi\" 'there' \\\\ &amp;", r"two\nlines\u2028", r"\x1b[31mred",
             "<!--<script>"]
    assert set(browser.select_all("#lock option")) == {"all", *shown}
    assert '<img src=x> "a" {b}' in browser.select_all(".node-name")
    assert not browser.select_all("b, img")
    assert len(browser.marked(".bar.holding")) == len(HOSTILE)
    sentences = [sentence for _, _, sentence in parse_shiviz(run.log)]
    assert all(any(text.startswith(f"enters {name} ") for text in sentences) for name in shown)


def test_a_long_run_is_drawn_as_a_stated_window(browser, lab):
    run = watch(lab, lab.group(3, "--hold", "1ms", "--rest", "0", lease="2s", loop=True, start=False),
                "--entries", 600)
    assert run.monitor.wait(120) == 0
    browser.show(run)
    total = len(recorded(run))
    statement = f"events {total - 4999} to {total} of {total}"
    assert statement in browser.find("#window").text
    assert statement in run.monitor.err
    assert 5000 <= len(browser.marked(".event")) == len(parse_shiviz(run.log)) <= 5003
