"""Prints docs/reference/commands.md, from what the programs declare. A test keeps the page up to date.

    python3 node/packaging/commands_page.py build >docs/reference/commands.md
"""
import re
import subprocess
import sys
import textwrap
from pathlib import Path

OPENING = """# Commands

<!-- Do not edit: node/packaging/commands_page.py writes this page from the programs' own options. -->

Every command also has `--version`, and `--help`, which adds examples. A duration `D` is like `500ms`, `2s`
or `1m30s`, and a bare number is seconds. An option that several commands share is described under the first
of them."""


def ask(build: Path, command: str, option: str) -> str:
    program, *words = command.split()
    return subprocess.check_output([build / program, *words, option], text=True)


def commands(build: Path, program: str) -> list[str]:
    return re.findall(rf"^  ({program} [a-z]+) ", ask(build, program, "--help").split("\nOptions:")[0], re.M)


def code(text: str) -> str:
    return f"```text\n{text}\n```"


def options(declarations: str, described: set[str]) -> list[str]:
    """A table of the options that are not yet `described`, and a line that names the others."""
    rows, shared = [], []
    for declaration in declarations.splitlines():
        names, value, meaning = declaration.split("\t")
        if names in ("-h,--help", "-V,--version"):
            continue
        if declaration in described:
            shared.append("`" + names[names.index("--"):].split(",")[0] + "`")
        else:
            cells = [f"`{names.replace(',', ', ')} {value}".strip() + "`", meaning]
            rows.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
            described.add(declaration)
    table = ["\n".join(["| Option | Meaning |", "|---|---|", *rows])] if rows else []
    return table + ([f"It also has {', '.join(shared)}."] if shared else [])


def section(build: Path, command: str, described: set[str]) -> list[str]:
    parts = [f"## {command}"]
    for paragraph in ask(build, command, "--help").strip().split("\n\n"):
        if paragraph.startswith("Usage: "):
            parts.append(code(textwrap.dedent(paragraph.replace("Usage:", " " * len("Usage:")))))
        elif paragraph.startswith("Options:"):
            parts += options(ask(build, command, "--declarations"), described)
        elif not paragraph.startswith(("Example", "A script:", "A duration ")):
            parts.append(code(paragraph) if "\n " in paragraph else paragraph)
    return parts


def main(build: Path) -> None:
    described: set[str] = set()
    parts = [OPENING]
    for command in commands(build, "raa"):
        parts += section(build, command, described)
        if command == "raa serve":
            parts += ["Without `serve`, the node also loops on the lock `demo`, and has two more options:",
                      options(ask(build, "raa", "--declarations"), described)[0]]
    for command in ["raa-monitor", *commands(build, "raa-lab")]:
        parts += section(build, command, described)
    print("\n\n".join(parts))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
