"""The configuration file, as people write it and get it wrong."""

import pytest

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
        ('{"roots": []}'.encode("utf-16-le"), "save it as UTF-8"),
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


def test_a_variable_too_short_to_mask_cannot_serve_as_a_secret(gateway):
    gateway.configure(backends={"local": {"api_key_secret": "KEY"}})
    gateway.env["KEY"] = "abc"
    assert "secret 'KEY' could not be masked" in gateway.cli("serve").stderr
    gateway.env["KEY"] = "long enough"
    assert gateway.ok("job_result") == "no jobs"
