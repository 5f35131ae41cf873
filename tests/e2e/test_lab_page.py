"""The page that `raa-lab --html` writes, in a browser."""
from types import SimpleNamespace

import pytest
from selenium.webdriver.common.keys import Keys

from harness import wait_until
from jobs import SANITIZED
from test_lab import EXAMPLES, RAA_LAB, TIE, play, steps, texts

pytestmark = [pytest.mark.skipif(SANITIZED, reason="the page is the same there"),
              pytest.mark.xdist_group("browser")]

SCREENS = {"phone": (390, 760, True), "projector": (1024, 768, False)}
# Whether the window shows it from side to side, and no pane has scrolled its middle away.
IN_VIEW = """(() => {
    const box = it.getBoundingClientRect();
    const pane = (it.closest("main, section") || document.body).getBoundingClientRect();
    const middle = box.top + Math.min(box.height / 2, 15);
    return box.width > 0 && box.left >= 0 && box.right <= innerWidth &&
        middle > pane.top && middle < pane.bottom;
})()"""


def show(lab, browser, screen="projector"):
    browser.open(SimpleNamespace(page=lab.dir / "run.html"), *SCREENS[screen])


def test_the_page_steps_and_saves_the_picture_as_of_a_step(lab, browser):
    lab.run(RAA_LAB, "play", TIE, "--html", "run.html", check=True)
    show(lab, browser)
    browser.type(Keys.HOME + Keys.PAGE_DOWN + Keys.RIGHT * 2 + Keys.LEFT)
    assert steps(browser.find("pre:not([hidden])").text) == ["deliver B A"]
    browser.devtools("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(lab.dir))
    browser.press("save")
    saved = lab.dir / "step-3.svg"
    wait_until(lambda: saved.exists() and saved.read_text().endswith("</svg>"))
    assert {"defers B", "A", "waits"} <= set(texts(saved)) and "enters" not in texts(saved)


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("example", ["maekawa-thirteen", "cuts", "beyond/presumed-vote-returned"])
def test_names_verdict_and_the_current_step_stay_in_view(lab, browser, screen, example):
    script = (EXAMPLES / f"{example}.lab").read_text()
    count = len(steps(play(lab, script + "expect messages 0", "--html", "run.html").out))
    show(lab, browser, screen)
    for _ in range(count):
        essentials = "#verdict, #position, #next, pre:not([hidden]) span:first-child"
        assert browser.select_all(essentials, IN_VIEW) == [True] * 4
        assert browser.select_all("#current:not([r='0'])", f"!{IN_VIEW}") in ([], [False])
        assert sum(browser.select_all("#names text", IN_VIEW)) >= 2
        assert "FAILED at line" in browser.find("#verdict").text
        browser.type(Keys.LEFT)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= SCREENS[screen][0]
    assert browser.select_all("section", "it.scrollWidth <= it.clientWidth") == [True]
    sizes = browser.select_all("main text", "it.getAttribute('font-size') * it.getScreenCTM().a")
    assert min(sizes) >= 12


@pytest.mark.parametrize("screen", SCREENS)
def test_the_largest_group_of_the_grader_fits(lab, browser, screen):
    play(lab, "title Five\nnodes 5\nrequest A\nrequest E\ndeliver all", "--html", "run.html")
    show(lab, browser, screen)
    assert browser.select_all("#names text", IN_VIEW) == [True] * 5
