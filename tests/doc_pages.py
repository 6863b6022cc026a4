"""The README and the manual, read for their examples and headings."""

import ast
import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# Every Python block and every `quickspot` command is run, unless it has one of these. Then a command's
# options must still exist, and a block must still compile.
ADDRESS = re.compile(r"://|\bhf:|--scheduler\b|\bscheduler=")
CAMERA_NUMBER = re.compile(r"^quickspot \w+ \S+ \d+( |$)")
ENDLESS = re.compile(r"^quickspot serve ")
PLACEHOLDER = re.compile(r"\b[A-Z]{4,}\b")  # such as FOLDER, in a command


class Command:
    def __init__(self, arguments):
        self.arguments, self.text = arguments, shlex.join(["quickspot", *arguments])
        self.options = re.findall(r"(?<![\w-])--?[a-z][\w-]*", self.text)
        self.can_run = not any(
            rule.search(self.text) for rule in (ADDRESS, CAMERA_NUMBER, ENDLESS, PLACEHOLDER)
        )


class Code:
    def __init__(self, text, line):
        # Blank lines make a traceback count the page's lines.
        tree = ast.parse("\n" * line + text)
        self.text, self.compiled = text, compile(tree, "<the page>", "exec")
        self.names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        self.can_run = not ADDRESS.search(text)


def examples_of(text):
    for block in BLOCK.finditer(text):
        language, body = block.groups()
        if language == "python":
            yield Code(body, text.count("\n", 0, block.start(2)))
            continue
        for part in re.split(r"\n|&&", body.replace("\\\n", " ")):
            if command := re.fullmatch(r"\s*(?:\S*/|\$ |python3? -m )?quickspot (.+)", part):
                yield Command(shlex.split(command[1], comments=True))


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", re.sub(r"\]\(.*?\)", "", prose_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
