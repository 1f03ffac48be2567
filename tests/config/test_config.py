"""The configuration files, as people write them and get them wrong."""

import json

import jsonschema
import pytest

from support.gateway import PROJECT
from support.model import says

MISTAKES = [
    ('{\n"read_root": []}', "line 2: unknown key 'read_root'; did you mean 'read_roots'?"),
    ('{"root": "~"}', "line 1: 'root' belongs in projects/NAME.json; did you mean 'roots'?"),
    ('{"limits":\n{"max_token": 1}}', "line 2: in 'limits': unknown key 'max_token'; did you"),
    ('{"limits": {\n\n"max_tokens": "many"}}', "line 3: 'limits.max_tokens' must be a whole"),
    ('{"limits": {"max_rounds": 0}}', "line 1: 'limits.max_rounds' must lie between 1 and"),
    ('{"limits": {"max_rounds": [5, "x"]}}', "'limits.max_rounds' must be a whole number"),
    ('{"limits": {},\n"limits": {}}', "line 2: 'limits' is also on line 1"),
    ('{"backends": {\n"a.b": {}}}', "line 2: 'backends.a.b.url' is missing"),
    ('{"backends": {"a": {\n"url": "localhost:1"}}}', "line 2: in 'backends.a.url': this is no"),
    ('{"backends": {"a": {"url": ["http://a/v1", "http://a:1x/v1"]}}}', "a port is a number"),
    ('{"slaves": {"coder": {\n"backend": "x"}}}', "line 2: in 'slaves.coder.backend': unknown"),
    ('{"slaves": {"coder": {"reasoning": "hihg"}}}', "did you mean 'high'?"),
    ('{"slaves": {"coder": {\n"tools": ["cta"]}}}', "did you mean 'cat'?"),
    ('{"endpoints": {"web": {"project": "x"}}}', "unknown project 'x'"),
    ('{\n"roots": ["a" "b"]}', "line 2"),
    ("{\n# mine\n}", "line 2, column 1: a comment begins with //"),
    ("{\n“roots”: []}", "line 2, column 1: use straight quotes"),
    ('{"roots":\u00a0[]}', "invisible character"),
    ('{"roots": ["C:\\work"]}', "write a backslash as \\\\"),
    ('{"roots": ["C:/work"]}', "like /mnt/c/src"),
    ('{"roots": ["$HOME/work"]}', "or ~/src"),
    ('{"limits": {"max_tokens": "5"}}', "leave out the quotes"),
    ('{"slaves": {"a":\n{"top_p": NaN}}}', "line 2: 'slaves.a.top_p' must lie between"),
    ("```json\n{}\n```", "leave out the Markdown fence"),
    ("[]", "expected an object"),
    ('{"roots": []}'.encode("utf-16-le"), "save it as UTF-8"),
    ('{\n"roots": ["ä"]}'.encode("latin-1"), "line 2: the text is not UTF-8"),
]


def complaint(gateway):
    done = gateway.cli("config", "check")
    assert done.returncode == 1, done.stdout
    return done.stderr


def test_a_mistake_is_named(gateway):
    assert gateway.cli("config", "check").stdout == f"{gateway.config_file} is valid\n"
    for text, words in MISTAKES:
        gateway.config_file.write_bytes(text if isinstance(text, bytes) else text.encode())
        message = complaint(gateway)
        assert words in message and message.startswith(f"geselle: {gateway.config_file}: ")


ADDRESSES = {
    "listen": ("[::1]:41200", "41200", "127.0.0.1:412000", "127.0.0.1", "my host:1"),
    "backends.local.url": (
        "http://me:pw@[::1]:1234/v1",
        "http://127.0.0.1:4120l/v1",
        "http://127.0.0.1:412000/v1",
        "http://127.0.0.1:0",
        "http:/127.0.0.1:1234",
        "http://",
        "http://local host/v1",
        "http://127,0,0,1/v1",
        "http://::1:1234/v1",
    ),
    "web.searxng_url": ("https://sök.example/search?q=a b", "not a url", "searx.example", ""),
    "web.brave_url": ("HTTPS://a.example", "ftp://a.example"),
    "telegram.url": ("http://localhost:8081", "localhost:8081"),
    "upstreams.a.url": ("http://a_b:1/mcp", "http://a:port/mcp"),
}


@pytest.mark.parametrize("key", ADDRESSES)
def test_an_address_that_cannot_work_is_refused(gateway, key):
    good, *bad = ADDRESSES[key]
    assert gateway.cli("config", "set", key, good).stderr == ""
    saved = gateway.config_file.read_text()
    for address in bad:
        done = gateway.cli("config", "set", key, address)
        assert done.returncode == 1 and f"'{key}'" in done.stderr, address
        assert gateway.config_file.read_text() == saved
        gateway.config_file.write_text(saved.replace(good, address))
        assert f"'{key}'" in complaint(gateway)
        assert gateway.cli("config", "set", key, good).returncode == 0


def break_link(file):
    file.unlink()
    file.symlink_to("unmounted")


LOSSES = {
    "empty": lambda file: file.write_text(""),
    "blank": lambda file: file.write_text("\ufeff \r\n"),
    "zeroed": lambda file: file.write_bytes(bytes(100)),
    "cut in a comment": lambda file: file.write_text("// my sett"),
    "removed": lambda file: file.unlink(),
    "a broken link": break_link,
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_file_that_loses_its_content_opens_nothing(gateway, loss):
    gateway.env["XDG_STATE_HOME"] = str(gateway.folder)
    gateway.configure(
        state_dir=None, access={"trust_same_user": False}, files={"protected": ["*.lock"]}
    ).start()
    assert gateway.send("ping").getresponse().status == 401
    LOSSES[loss](gateway.config_file)
    assert gateway.send("ping").getresponse().status == 401
    assert "keeping the configuration in force" in gateway.log
    done = gateway.cli("call", "write", '{"path": "a.lock", "content": "x"}')
    assert done.returncode != 0 and not (gateway.root / "a.lock").exists()
    gateway.config_file.unlink(missing_ok=True)
    gateway.config_file.write_text("{}")
    assert gateway.send("ping").getresponse().status == 200


def test_no_process_starts_on_an_emptied_file(gateway):
    gateway.config_file.write_text("")
    for command in (["serve"], ["call", "ls"], ["config", "set", "limits.max_tokens", "5"]):
        assert "the file is empty or gone; restore it" in gateway.cli(*command).stderr
    assert gateway.cli("config", "check", "--config", "/dev/null").returncode == 0


def test_an_invalid_edit_stops_a_new_process_but_not_the_running_one(gateway):
    gateway.configure(limits={"max_tokens": 77}).start()
    gateway.configure(limits={"max_tokens": 88, "max_token": 1})
    shown = gateway.ok("config_get", endpoint="team", key="limits.max_tokens")
    assert "limits.max_tokens = 77 " in shown
    assert "line 1: in 'limits': unknown key 'max_token'; did you mean 'max_tokens'?" in shown
    gateway.stop()
    assert "did you mean 'max_tokens'?" in gateway.log
    for command in (["serve"], ["stdio"], ["call", "ls"]):
        done = gateway.cli(*command, input="")
        assert done.returncode != 0 and "did you mean 'max_tokens'?" in done.stderr
    assert gateway.cli("config", "unset", "limits.max_token").returncode == 0
    assert "= 88 " in gateway.ok("config_get", endpoint="team", key="limits.max_tokens")


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_file_as_editors_save_it(gateway, model, codec):
    text = gateway.config_file.read_text()[:-1].replace(", ", ",\r\n")
    more = ', // größer\r\n"slaves": {"coder": {"temperature": [0.75, 1],},},}\r\n// end'
    gateway.config_file.write_bytes(("\ufeff" + text + more).encode(codec))
    model.play(says("OK"))
    gateway.delegate()
    assert model.requests[0]["temperature"] == 0.75
    assert gateway.cli("config", "set", "slaves.coder.temperature", "1").returncode == 0
    changed = "\ufeff" + text + more.replace("0.75, 1", "1, 0.75")
    assert gateway.config_file.read_bytes() == changed.encode()


def test_a_comment_of_stars_ends_where_it_seems_to(gateway):
    gateway.config_file.write_text('{/** a **/ "limits": {"max_tokens": 5} /* b */}')
    assert gateway.cli("config", "get", "limits.max_tokens", "--value").stdout == "5\n"


def test_no_file_and_one_of_comments_mean_the_defaults(gateway):
    gateway.config_file.write_text("// nothing yet\n/* at all */")
    assert gateway.cli("config", "get", "limits.max_tokens", "--value").stdout == "8192\n"
    gateway.config_file.unlink()
    assert "the defaults hold" in gateway.cli("config", "check").stdout
    gateway.config_file.mkdir()
    assert "no regular file" in complaint(gateway)


def test_a_variable_too_short_to_mask_cannot_serve_as_a_secret(gateway):
    gateway.configure(backends={"local": {"api_key_secret": "KEY"}})
    gateway.env["KEY"] = "abc"
    assert "secret 'KEY' could not be masked" in gateway.cli("serve").stderr
    gateway.env["KEY"] = "long enough"
    assert gateway.ok("job_result") == "no jobs"


def test_the_reference_is_current(gateway):
    made = gateway.cli("config", "reference").stdout
    assert made == (PROJECT / "docs/reference/settings.md").read_text(), "run: make reference"


def undocumented(schema, key=""):
    for name, member in schema.get("properties", {}).items():
        if name != "$schema" and not member.get("description", "").endswith("."):
            yield key + name
        yield from undocumented(member, f"{key}{name}.")
    for inner in [*schema.get("anyOf", []), schema.get("additionalProperties")]:
        yield from undocumented(inner or {}, key) if inner else ()


def test_the_json_schema_agrees_with_the_gateway(gateway):
    schema = json.loads(gateway.cli("config", "schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    assert list(undocumented(schema)) == []
    documents = [
        gateway.config,
        {"$schema": "./schema.json", "roots": "~/one", "slaves": {"math": None}},
        {"limits": {"max_tokens": [1.0, 2]}, "slaves": {"a": {"top_p": 0.5, "extra": {"k": 1}}}},
        {"limits": {"max_token": 1}},
        {"limits": {"max_tokens": 0}},
        {"limits": {"max_tokens": 1.5}},
        {"limits": {"max_tokens": []}},
        {"slaves": {"a": {"reasoning": ["low", "some"]}}},
        {"local_only": "yes"},
        {"roots": [1]},
    ]
    for index, document in enumerate(documents):
        gateway.config_file.write_text(json.dumps(document))
        taken = gateway.cli("config", "check").returncode == 0
        assert taken == jsonschema.Draft7Validator(schema).is_valid(document) == (index < 3)
