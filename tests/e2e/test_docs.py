"""The pages' links and words. test_manual.py and test_lab.py run their commands."""
import re
import sys

import pytest

from harness import BUILD, ROOT
from harness.pages import Page, pages

PAGES = [Page("README.md"), Page("CHANGELOG.md"), *pages("docs")]
SOURCES = [path for folder in ["common", "node", "monitor", "tests"] for path in (ROOT / folder).rglob("*")
           if path.suffix in [".cpp", ".hpp", ".h", ".py", ".pml", ".in", ".conf", ".yml"]]
# What the design pages define, and an operator should not have to know.
PROTOCOL_WORDS = re.compile(r"\b([Rr]ules? F?\d+|[\d.]+ L|L/\d+|PING|PONG|HELLO|(?i:incarnation|witness|"
                            r"quorum|epoch|horizon|ceiling|vouch|reclaim|lineage|eventcount|stamp)\w*)\b")


def target(page, link):
    path = link.partition("#")[0]
    return (page.path.parent / path).resolve() if path else page.path


def leads_somewhere(page, link):
    path, anchor = target(page, link), link.partition("#")[2]
    return path.exists() and (not anchor or anchor in Page(path).anchors)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    local = [link for link in page.links if not link.startswith("https://")]
    assert [link for link in local if not leads_somewhere(page, link)] == []


def test_a_broken_link_is_found():
    links = ["#limits", "docs/README.md", "#no-such-heading", "docs/none.md", "docs/README.md#limits"]
    assert [link for link in links if leads_somewhere(PAGES[0], link)] == links[:2]


def test_the_index_lists_every_page():
    index = Page("docs/README.md")
    listed = {index.path, *(target(index, link) for link in index.links)}
    assert {page.path for page in pages("docs")} <= listed


def test_the_pages_that_the_code_cites_exist():
    cited = {name for path in SOURCES if path.name != "test_docs.py"
             for name in re.findall(r"docs/[\w/-]+\.(?:md|txt)", path.read_text())}
    assert cited and [name for name in cited if not (ROOT / name).exists()] == []


def test_the_manual_uses_none_of_the_protocols_words():
    assert PROTOCOL_WORDS.search(Page("docs/design/protocol.md").prose)
    assert [(page.name, word) for page in pages("docs/manual")
            for word in PROTOCOL_WORDS.findall(page.prose)] == []


def test_the_page_of_commands_is_up_to_date(lab):
    written = lab.run(sys.executable, ROOT / "node/packaging/commands_page.py", BUILD, check=True).out
    assert (ROOT / "docs/reference/commands.md").read_text() == written, "commands_page.py writes it anew"
