"""A headless Chromium on the page of --html, and runs to make that page from."""
import json
import os
import shutil
from types import SimpleNamespace

from selenium import webdriver
from selenium.webdriver.common.by import By

HOVER_ALL = """
return [...document.querySelectorAll(arguments[0])].map((it) => {
  it.dispatchEvent(new PointerEvent("pointermove", {bubbles: true}));
  return [Number(it.dataset.event || it.dataset.message), document.getElementById("tooltip").textContent];
})"""

# How a shape looks, whatever its place and size.
LOOK = """((style) => [
  style.stroke, style.strokeDasharray, it.matches("line") || style.fill,
  it.closest(".event") && it.getAttribute("d").replace(/^M[\\d ]+/, ""),
].join())(getComputedStyle(it))"""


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


class Browser(webdriver.Remote):
    def __init__(self, lab):
        port = lab.port()
        lab.start("chromedriver", f"--port={port}").wait_for("started successfully")
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
                     "--disable-background-networking", "--disable-component-update",
                     "--disable-dev-shm-usage", "--window-size=1600,1100",
                     f"--user-data-dir={lab.dir}/chromium", *["--no-sandbox"] * (os.geteuid() == 0)]:
            options.add_argument(flag)
        options.ignore_local_proxy_environment_variables()
        super().__init__(f"http://127.0.0.1:{port}", options=options)
        self.command_executor._commands["devtools"] = ("POST", "/session/$sessionId/goog/cdp/execute")

    def devtools(self, command, **parameters):
        self.execute("devtools", {"cmd": command, "params": parameters})

    def open(self, run, width=1500, height=850, phone=False):
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1,
                      mobile=phone)
        self.devtools("Emulation.setTouchEmulationEnabled", enabled=phone)
        self.get(run.page.as_uri())

    def show(self, run):
        """Opens it with the whole run in view."""
        self.open(run)
        self.press("fit")

    def find(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def press(self, button):
        self.find(f"#{button}").click()

    def type(self, keys):
        webdriver.ActionChains(self).send_keys(keys).perform()

    def select_all(self, selector, expression="it.textContent"):
        script = f"return [...document.querySelectorAll(arguments[0])].map((it) => {expression})"
        return self.execute_script(script, selector)

    def marked(self, selector):
        """The numbers of the events that these things stand for."""
        return {int(index) for index in self.select_all(f"main {selector}", "it.dataset.event")}

    def places(self):
        """Where each event that is drawn lies along the axis, in pixels."""
        return dict(self.select_all("main .event", "[+it.dataset.event, it.transform.baseVal[0].matrix.e]"))

    def hover_all(self, selector):
        """The tooltips of these events or messages, by number."""
        return dict(self.execute_script(HOVER_ALL, f"main {selector}"))

    def unexplained(self):
        """The looks that the diagram has and the legend lacks, apart from the axis and the nodes' lines."""
        shapes = ":is(path, line, polyline, polygon, rect, circle)"
        plain = "defs *, .axis > :not(.spread), .life, :not(.in-flight) > .target, .past, .future, .selected"
        drawn = set(self.select_all(f"main {shapes}:not({plain})", LOOK))
        assert drawn
        return drawn - set(self.select_all(f"#legend {shapes}", LOOK))
