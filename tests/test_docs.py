"""The manual matches the program, and its links lead somewhere."""

import re
import subprocess
import sys

from support.gateway import BINARY, PROJECT


def test_the_tool_reference_is_current(gateway):
    command = [sys.executable, PROJECT / "scripts/reference.py", BINARY]
    made = subprocess.check_output(command, env=gateway.env, text=True)
    assert made == (PROJECT / "docs/tools.md").read_text(), "run: make reference"


def test_links_lead_to_files():
    pages = [PROJECT / "README.md", *PROJECT.glob("docs/*.md")]
    links = [
        page.parent / target
        for page in pages
        for target in re.findall(r"\]\(([\w./-]+\.md)[#)]", re.sub("`.*?`", "", page.read_text()))
    ]
    assert links and [link for link in links if not link.exists()] == []
