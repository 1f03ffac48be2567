"""The configuration file, as people write it and get it wrong."""

import re

import pytest

from support.gateway import PROJECT
from support.model import says


def complaint(gateway, text):
    gateway.config_file.write_bytes(text if isinstance(text, bytes) else text.encode())
    done = gateway.cli("serve")
    assert done.returncode != 0 and str(gateway.config_file) in done.stderr
    return done.stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"read_root": []}', "did you mean 'read_roots'?"),
        ('{"limits": {"max_tokens": "many"}}', "'limits.max_tokens' must be a whole number"),
        ('{"limits": {"max_rounds": 0}}', "must lie between 1 and"),
        ('{"backends": {"a": {}}}', "'backends.a.url' is missing"),
        ('{"backends": {"a": {"url": "localhost:1234"}}}', "no http address"),
        ('{"slaves": {"coder": {"backend": "x"}}}', "unknown backend 'x'"),
        ('{"slaves": {"coder": {"tools": ["cta"]}}}', "did you mean 'cat'?"),
        ('{\n"roots": ["a" "b"]}', "line 2"),
        ("[]", "expected an object"),
        ('{"roots": []}'.encode("utf-16"), "save it as UTF-8"),
        ('{"roots": ["ä"]}'.encode("latin-1"), "save it as UTF-8"),
    ],
)
def test_a_mistake_is_named(gateway, text, words):
    assert words in complaint(gateway, text)


def test_a_file_as_editors_save_it(gateway, model):
    text = gateway.config_file.read_text()[:-1].replace(", ", ",\r\n")
    more = (
        ', // the first is active\r\n"slaves": {"coder": {"temperature": [0.75, 1],},},}\r\n// end'
    )
    gateway.config_file.write_bytes(b"\xef\xbb\xbf" + (text + more).encode())
    model.play(says("OK"))
    gateway.delegate()
    assert model.requests[0]["temperature"] == 0.75


@pytest.mark.parametrize(
    "shape",
    ['{"?": 1}']
    + [
        f'{{"{key}": {{"?": 1}}}}'
        for key in ["limits", "files", "sandbox", "wiki", "locate", "web"]
    ]
    + [
        f'{{"{key}": {{"a": {{"?": 1}}}}}}'
        for key in ["backends", "slaves", "endpoints", "clients"]
    ],
)
def test_every_key_is_in_the_manual(gateway, shape):
    manual = (PROJECT / "docs/configuration.md").read_text()
    keys = complaint(gateway, shape).split("choose from: ")[1].strip().split(", ")
    assert [key for key in keys if not re.search(rf"`{key}[`.]", manual)] == []


def test_a_variable_too_short_to_mask_cannot_serve_as_a_secret(gateway):
    gateway.configure(backends={"local": {"api_key_secret": "KEY"}})
    gateway.env["KEY"] = "abc"
    assert "secret 'KEY' could not be masked" in gateway.cli("serve").stderr
    gateway.env["KEY"] = "long enough"
    assert gateway.ok("job_result") == "no jobs"
