"""The README and the pages under docs/, as sections, code blocks and links."""
import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

from .process import ROOT

# What differs from run to run in a command's output.
VARYING = [(r"(?<![\w.])\d+(\.\d+)? (ms|s|min)\b", "DURATION"), (r"\b[0-9a-f]{8,}\b|\d[\d,]*", "N"),
           (r"the records of \w+", "the records of HOST"), (r" +", " ")]


@dataclass
class Step:
    """One command of a console block. `host` is what stands before its `$`."""

    host: str
    command: str
    shown: str

    @property
    def exit_code(self):
        comment = re.search(r"# exits (\d+)", self.command)
        return int(comment[1]) if comment else 0

    def shows(self, output, exactly=False):
        """`...` stands for any text. Unless `exactly`, numbers and the widths of columns may differ."""
        shown = self.shown
        for pattern, stand_in in [] if exactly else VARYING:
            shown, output = (re.sub(pattern, stand_in, text) for text in (shown, output))
        return re.fullmatch(".*".join(map(re.escape, re.split(r"\.\.\.\n?", shown))), output, re.DOTALL)


@dataclass
class Block:
    language: str
    text: str

    @property
    def steps(self):
        """A line that starts with `>` continues a command."""
        found = re.findall(r"^(\w*)\$ (.*(?:\n> .*)*)\n((?:(?!\w*\$ ).*\n)*)", self.text, re.MULTILINE)
        return [Step(host, command.replace("\n> ", "\n"), shown) for host, command, shown in found]


class Page:
    """A whole page, or one section of it."""

    def __init__(self, name, tokens=None):
        self.name, self.path = name, ROOT / name
        self._tokens = tokens or MarkdownIt().enable("table").parse(self.path.read_text())

    def _headings(self):
        return [(index, int(token.tag[1]), self._tokens[index + 1].content)
                for index, token in enumerate(self._tokens) if token.type == "heading_open"]

    def _inline(self, *types):
        return [child for token in self._tokens for child in token.children or [] if child.type in types]

    def headings(self, level=None):
        return [title for _, depth, title in self._headings() if level in (None, depth)]

    def section(self, title):
        """With its subsections."""
        [(start, level, _)] = [heading for heading in self._headings() if heading[2] == title]
        ends = [index for index, depth, _ in self._headings() if index > start and depth <= level]
        return Page(self.name, self._tokens[start:min(ends, default=None)])

    def blocks(self, *languages):
        """An indented block has the language ""."""
        found = [Block(it.info, it.content) for it in self._tokens if it.type in ("fence", "code_block")]
        return [block for block in found if not languages or block.language in languages]

    @property
    def steps(self):
        return [step for block in self.blocks("console") for step in block.steps]

    @property
    def links(self):
        return [token.attrs.get("href") or token.attrs["src"] for token in self._inline("link_open", "image")]

    @property
    def anchors(self):
        """As GitHub makes them."""
        return [re.sub(r"[^\w\- ]", "", title).lower().replace(" ", "-") for title in self.headings()]

    @property
    def prose(self):
        return " ".join(token.content for token in self._inline("text"))


def pages(folder):
    return [Page(str(path.relative_to(ROOT))) for path in sorted((ROOT / folder).rglob("*.md"))]
