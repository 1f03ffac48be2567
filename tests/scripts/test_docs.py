"""The manual matches the program, and its links lead somewhere."""

import re
import subprocess
import sys

from support.gateway import BINARY, PROJECT


def test_the_tool_reference_is_current(gateway):
    command = [sys.executable, PROJECT / "scripts/reference.py", BINARY]
    made = subprocess.check_output(command, env=gateway.env, text=True)
    assert made == (PROJECT / "docs/reference/tools.md").read_text(), "run: make reference"


def prose(page):
    return re.sub("```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    """The fragments that GitHub makes of a page's headings."""
    headings = re.findall("^#+ (.*)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_links_lead_to_files_and_headings():
    links = [
        (page, link)
        for page in [PROJECT / "README.md", *PROJECT.glob("docs/**/*.md")]
        for link in re.findall(r"\]\(([\w./#-]+)\)", re.sub("`.*?`", "", prose(page)))
    ]
    assert links and [(page.name, link) for page, link in links if not resolves(page, link)] == []
