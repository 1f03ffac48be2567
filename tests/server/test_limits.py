"""What is far too large is refused with its limit, by a gateway that has little memory and time."""

import json
import resource
from pathlib import Path

import pytest

from support.model import says

LONG = "word " * 400_000
MEMORY_BYTES, CPU_SECONDS = 400 << 20, 30


def cap(pid):
    """Going past either ends the process. A sanitizer's shadow memory would count, too."""
    if "libasan" not in Path(f"/proc/{pid}/maps").read_text():
        resource.prlimit(pid, resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.prlimit(pid, resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


@pytest.fixture
def capped(gateway, model):
    model.play(then=says("OK"))
    gateway.put("a.md", "# A\ntext\n")
    gateway.configure(wiki={"dirs": [str(gateway.root)]}, endpoints={"default": {"tools": ["*"]}})
    cap(gateway.start().process.pid)
    return gateway


def test_arguments(capped):
    with capped.put("huge", "").open("wb") as file:
        file.truncate(1 << 40)
    task = {"task": "do it"}
    for tool, usual, name, excess, words in [
        ("cat", {"path": "a.md"}, "path", "a" * 2_000_000, "long"),
        ("edit", {"path": "a.md", "old": "text", "new": "more"}, "path", "huge", "file_bytes"),
        ("grep", {"pattern": "a", "path": "a.md"}, "pattern", LONG, "4096"),
        ("grep", {"pattern": "a", "glob": "*.md"}, "glob", LONG, "4096"),
        ("grep", {"pattern": "a", "glob": "*.md"}, "glob", "{a,b}" * 100, "256"),
        ("ls", {"path": "*.md"}, "path", "*" + "{a,b}" * 400_000, "4096"),
        ("rechnen", {"expression": "1"}, "expression", "1+" * 1_000_000, "100"),
        ("rechnen", {"expression": "1"}, "expression", "(" * 40_000 + "1" + ")" * 40_000, "100"),
        ("statistik", {"values": [1]}, "values", [1] * 1_000_001, "1000000"),
        ("wiki_suche", {"query": "text"}, "query", LONG, "65536"),
        ("wiki_lesen", {"article": "a"}, "article", LONG, "65536"),
        ("locate", {"question": "text"}, "question", LONG, "65536"),
        ("config_get", {"key": "listen"}, "key", LONG, "256"),
        ("delegate_to_slave", task, "task", LONG, "context"),
        ("delegate_to_slave", task, "check", LONG, "65536"),
        ("delegate_to_slave", task, "files", ["a.md"] * 100_000, "1000"),
        ("delegate_to_slave", task, "tool_names", ["ls"] * 100_000, "1000"),
    ]:
        message = capped.refused(tool, **usual | {name: excess})
        assert words in message and len(message) < 1000, (tool, name, message[:200])
        capped.ok(tool, **usual)


def test_json_that_would_swell(capped):
    nested = []
    for _ in range(300):
        nested = [nested]
    for excess in ([{}] * 2_000_000, [0] * 4_000_000, nested):
        reply = capped.rpc("tools/call", {"name": "ls", "arguments": {"path": excess}})
        assert reply["error"]["code"] in (-32700, -32602), reply
    capped.ok("write", path="commas", content='{[,\\"' * 1_200_000)


def test_configuration(capped):
    projects = capped.config_file.with_name("projects")
    projects.mkdir()

    def warning():
        return capped.ok("config_get", key="listen").partition("warning:")[2]

    for number in range(256):
        (projects / f"p{number}.json").write_text("{}")
    assert warning() == ""
    file = projects / "one-more.json"
    file.write_text("{}")
    assert "more than 256 projects" in warning()
    for other in projects.glob("p*"):
        other.unlink()
    for text, words in [
        ('{"limits": ' + "[" * 500_000, "too deep"),
        ("{" + "/* " * 300_000, "invalid JSON"),
        (json.dumps({"limits": {"max_tokens": [1] * 101}}), "more than 100"),
    ]:
        file.write_text(text)
        assert words in warning()
    with file.open("wb") as opened:
        opened.truncate(1 << 40)
    assert "larger than 1048576 bytes" in warning()
    file.write_text(json.dumps({"limits": {"max_tokens": [1] * 100}}).ljust(1 << 20))
    assert warning() == ""


def test_no_index_is_begun_past_the_storage_budget(capped):
    assert "a.md" in capped.ok("locate", question="text")
    capped.configure(storage={"large_percent": 1, "total_megabytes": 1800})
    (capped.state / "ballast").write_bytes(b"x" * 18_000_000)
    capped.stop()
    assert "storage.total_megabytes" in capped.refused("wiki_suche", query="text")
    capped.configure(storage=None)
    assert "text" in capped.ok("wiki_suche", query="text")
