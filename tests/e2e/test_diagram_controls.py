"""The page of --html under the mouse, keys and fingers, on small screens, and saved as SVG."""
import re
from collections import Counter
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from selenium.webdriver.common.keys import Keys

from harness import wait_until
from harness.browser import recorded, watch

pytestmark = pytest.mark.xdist_group("browser")

PHONE = {"width": 360, "height": 740, "phone": True}


@pytest.fixture(scope="module")
def voting(shared_lab):
    """Seven nodes contend under Maekawa."""
    group = shared_lab.group(7, "-a", "maekawa", "--hold", "100ms", "--rest", "0", lease="3s", loop=True,
                             start=False)
    run = watch(shared_lab, group, "--entries", 12)
    run.monitor.wait(60)
    group.stop()
    run.events = recorded(run)
    return run


def boxes(browser, selector):
    return browser.select_all(selector, "it.getBoundingClientRect().toJSON()")


def middle(browser, selector):
    (box,) = boxes(browser, selector)
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def all_inside(browser, selector, frame="main"):
    (outer,) = boxes(browser, frame)
    return all(outer["left"] <= box["left"] and box["right"] <= outer["right"] and
               outer["top"] <= box["top"] and box["bottom"] <= outer["bottom"]
               for box in boxes(browser, selector))


def in_view(browser):
    (width,) = browser.select_all("main svg svg", "it.width.baseVal.value")
    return {event for event, x in browser.places().items() if 0 <= x <= width}


def go_to_a_hand_over(browser, run):
    """Chooses the fifth exit."""
    event = [index for index, event in enumerate(run.events) if event["event"] == "exit"][4]
    browser.show(run)
    browser.select_all(f".event[data-event='{event}']",
                       "['pointerdown', 'pointerup'].map((name) => "
                       "it.dispatchEvent(new PointerEvent(name, {bubbles: true})))")
    browser.type("np++++")
    assert browser.marked(".event.selected") == {event}
    return event


def test_seven_nodes_fit_a_laptop_and_each_votes_for_itself_before_it_enters(browser, voting):
    browser.open(voting, 1366, 650)
    assert all_inside(browser, "main > svg")
    lines = [box["y"] for box in boxes(browser, ".node-name")]
    assert len(lines) == 7 and min(below - above for above, below in pairwise(lines)) > 70

    browser.press("fit")
    assert not browser.unexplained()
    votes = set(browser.select_all("main .own", "Number(it.dataset.message)"))
    tooltips = browser.hover_all(".message")
    voters = Counter(tooltips[vote].split()[0] for vote in votes)
    entries = Counter(event["node"] for event in voting.events if event["event"] == "enter")
    assert entries.total() >= 12 and entries <= voters


def test_the_other_axis_shows_the_same_events_and_parts_those_of_one_instant(browser, voting):
    chosen = go_to_a_hand_over(browser, voting)
    before = browser.places()
    seen = in_view(browser)
    browser.press("physical")
    assert seen <= in_view(browser)
    holds = [index for index, event in enumerate(voting.events) if event["event"] == "enter"]
    assert holds[-1] not in in_view(browser)
    browser.press("logical")
    assert browser.places() == before

    browser.press("physical")
    browser.type("+" * 18)
    instant = [(event["node"], event["time_us"]) for event in voting.events]
    xs = [x for event, x in browser.places().items() if instant[event] == instant[chosen]]
    assert len(xs) >= 3 and all(right - left > 4.9 for left, right in pairwise(xs))
    seen = in_view(browser)
    browser.press("logical")
    assert seen <= in_view(browser)


def test_an_arrow_has_a_tooltip_which_goes_when_the_view_moves(browser, voting):
    go_to_a_hand_over(browser, voting)
    browser.type("--")
    # Beside the line and not on it, at a place where no other arrow is in the way.
    spots = browser.select_all(".grant:not(.stub) .target", """(({x, y, width, height}) => {
        const spot = [x + 0.4 * width + 3, y + (it.points[0].y < it.points[1].y ? 0.4 : 0.6) * height];
        return document.elementFromPoint(...spot) === it && spot; })(it.getBoundingClientRect())""")
    x, y = next(filter(None, spots))
    browser.devtools("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
    tooltip = browser.find("#tooltip")
    wait_until(tooltip.is_displayed)
    timestamp, sender, receiver = re.match(r"VOTE @(\d+) from (\S+) to (\S+),", tooltip.text).groups()
    names = {event["incarnation"]: event["node"] for event in voting.events}
    arrivals = {(event["kind"], event["timestamp"], names[event["peer"]], event["node"], event["lamport"])
                for event in voting.events if event["event"] == "receive"}
    received = int(re.search(r"Received at Lamport clock (\d+)", tooltip.text)[1])
    assert ("VOTE", int(timestamp), sender, receiver, received) in arrivals
    browser.type(Keys.ARROW_RIGHT)
    assert not tooltip.is_displayed()


def test_keys_show_an_event_and_its_clocks_even_from_the_list_of_locks(browser, voting):
    browser.open(voting, 1366, 400)
    assert not all_inside(browser, ".node-name")
    browser.execute_script("document.getElementById('lock').focus()")
    nodes = set()
    for _ in range(200):
        browser.type("n")
        (chosen,) = browser.marked(".event.selected")
        assert all_inside(browser, "main .ring")
        event = voting.events[chosen]
        clocks = rf"Lamport clock {event['lamport']} .*{event['node']}: {event['seq']}\b.*Physical clock"
        assert re.search(clocks, browser.find("#selection").text)
        nodes.add(event["node"])
        if len(nodes) == 7:
            break
    assert len(nodes) == 7


def touch(browser, phase, *points):
    browser.devtools("Input.dispatchTouchEvent", type=phase,
                     touchPoints=[{"id": finger, "x": x, "y": y} for finger, (x, y) in enumerate(points)])


def test_on_a_phone_all_fits_a_tap_shows_the_clocks_and_a_pinch_zooms(browser, voting):
    browser.open(voting, **PHONE)
    assert browser.execute_script("return innerWidth") == PHONE["width"]
    assert all_inside(browser, "main > svg")
    assert all_inside(browser, "button:not([hidden]), select, footer", "body")
    assert len(set(browser.select_all(".node-name"))) == 7
    assert browser.select_all("main svg svg", "it.width.baseVal.value > 240") == [True]

    browser.press("next")
    browser.press("next")
    (chosen,) = browser.marked(".event.selected")
    browser.type(Keys.ESCAPE)
    x, y = middle(browser, f".event[data-event='{chosen}']")
    browser.devtools("Input.synthesizeTapGesture", x=x, y=y + 14, duration=0, gestureSourceType="touch")
    wait_until(lambda: browser.marked(".event.selected") == {chosen})
    assert f"Lamport clock {voting.events[chosen]['lamport']} " in browser.find("#selection").text
    assert all_inside(browser, "#selection", "body")

    def zoom():
        after = browser.places()
        one, *_, other = sorted(before.keys() & after.keys(), key=before.get)
        return (after[other] - after[one]) / (before[other] - before[one])

    before = browser.places()
    x, y = middle(browser, "main")
    touch(browser, "touchStart", (x - 40, y), (x + 40, y))
    for reach in (60, 80):
        touch(browser, "touchMove", (x - reach, y), (x + reach, y))
    touch(browser, "touchEnd")
    wait_until(lambda: zoom() == pytest.approx(2, abs=0.05))
    assert browser.marked(".event.selected") <= {chosen}


def test_a_saved_svg_has_the_colours_of_the_page_a_title_and_a_legend(browser, voting, lab):
    go_to_a_hand_over(browser, voting)
    browser.type(Keys.ESCAPE + "-")
    colours = {colour for selector, paint in [(":is(.request, .grant, .release) line", "stroke"),
                                              (".life", "stroke"), (".bar.holding rect", "fill")]
               for colour in browser.select_all(f"main {selector}", f"getComputedStyle(it).{paint}")}
    assert len(colours) == 5
    browser.devtools("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(lab.dir))
    browser.press("save")
    saved = lab.dir / "diagram.svg"
    wait_until(lambda: saved.exists() and saved.read_text().endswith("</svg>"))

    # librsvg writes out what it would paint, with colours in percent.
    painted = lab.run("rsvg-convert", "--format", "svg", saved, check=True).out
    percents = re.findall(r"rgb\(([\d.]+)%, ?([\d.]+)%, ?([\d.]+)%\)", painted)
    assert colours <= {f"rgb{tuple(round(2.55 * float(part)) for part in each)}" for each in percents}
    # LibreOffice gets these wrong.
    assert not re.search(r"var\(|paint-order|<pattern", saved.read_text())
    words = {text.text for text in ElementTree.parse(saved).findall(".//{*}text")}
    assert {"Maekawa on 7 nodes", "waiting", "holding", "sends or receives"} <= words
    assert "its causal past" not in words
