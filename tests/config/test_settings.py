"""Reading and changing settings, from the command line and over MCP."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

from support.gateway import until
from support.model import calls, says

COMMENTED = """{
	// where it all lives
	"state_dir": "STATE", "listen": "127.0.0.1:0",
	"slaves": {
		"coder": {
			"model": [
				"small", // quick
				"large" /* wise */
			]
		},
	},
}
"""


def config(gateway, *words):
    done = gateway.cli("config", *words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(gateway, *words):
    before = gateway.config_file.read_bytes()
    done = gateway.cli("config", *words)
    assert done.returncode == 1 and gateway.config_file.read_bytes() == before, done.stdout
    return done.stderr


def get(gateway, **arguments):
    return gateway.ok("config_get", endpoint="team", **arguments)


def revision(gateway):
    word, name = get(gateway, key="listen").splitlines()[0].split()
    assert word == "revision"
    return name


def tune(gateway, key, value, **more):
    arguments = {"key": key, "value": value, "revision": revision(gateway)} | more
    return gateway.call("config_set", endpoint="team", **arguments)


def test_each_value_has_its_origin_and_alternatives(gateway):
    gateway.configure(limits={"job_timeout_seconds": [900, 60, 30]}, slaves={"q3.5": {}})
    shown = get(gateway)
    assert shown + "\n" == config(gateway, "get")
    for line in [
        "limits.job_timeout_seconds = 900 (central, tunable; alternatives: 60, 30)",
        "limits.max_rounds = 100 (default)",
        "slaves.coder.max_calls = 64 (default)",
        "slaves.q3.5.model = unset (default, tunable)",
        f'roots = ["{gateway.root}"] (central)',
    ]:
        assert line in shown.splitlines()
    assert all(line.startswith("web.") for line in get(gateway, key="web").splitlines()[1:])
    assert "Takes: off, low, medium" in get(gateway, key="slaves.q3.5.reasoning")
    assert config(gateway, "get", "state_dir", "--value") == f"{gateway.state}\n"


def test_an_unknown_key_gets_the_nearest(gateway):
    for key, words in [
        ("limit.max_tokens", "did you mean 'limits'?"),
        ("slaves.coder.modle", "did you mean 'model'?"),
        ("max_tokens", "did you mean 'limits.max_tokens'?"),
        ("model", "did you mean 'slaves.NAME.model'?"),
        ("limits..x", "write it like"),
        ("listen.port", "no keys of its own"),
    ]:
        assert words in refusal(gateway, "get", key)
        assert words in refusal(gateway, "set", key, "1")
    assert "did you mean 'coder'?" in refusal(gateway, "get", "slaves.codr.model")
    assert "new entry" in config(gateway, "set", "slaves.codr.model", "x")
    assert "new entry" not in config(gateway, "set", "slaves.coder.model", "x")


def test_a_choice_is_reordered_and_its_comments_follow(gateway):
    text = COMMENTED.replace("STATE", str(gateway.state))
    gateway.config_file.write_text(text)
    assert 'alternatives: "small")' in tune(gateway, "slaves.coder.model", "large").text
    swapped = '"large", /* wise */\n\t\t\t\t"small" // quick\n'
    expected = text.replace('"small", // quick\n\t\t\t\t"large" /* wise */\n', swapped)
    assert gateway.config_file.read_text() == expected
    shown = config(gateway, "set", "slaves.coder.model", "7")
    assert '= "7" (central, tunable; alternatives: "large", "small")' in shown
    config(gateway, "set", "limits.max_tokens", "5")
    assert '\t"limits": {\n\t\t"max_tokens": 5\n\t},\n}\n' in gateway.config_file.read_text()
    config(gateway, "unset", "slaves")
    assert all(word in gateway.config_file.read_text() for word in ["lives", "quick", "wise"])


def test_values_are_taken_as_people_type_them(gateway):
    for key, typed, stored in [
        ("slaves.a.model", "qwen3:8b", "qwen3:8b"),
        ("slaves.a.model", '"quoted"', "quoted"),
        ("slaves.a.model", "true", "true"),
        ("slaves.a.model", "-7b", "-7b"),
        ("slaves.a.system_prompt", '{say} "hi"\n// ä', '{say} "hi"\n// ä'),
        ("slaves.a.temperature", "-1", -1),
        ("slaves.a.top_p", "[0.9, 1]", [0.9, 1]),
        ("slaves.a.top_p", "1.0", [1, 0.9]),
        ("slaves.a.tools", "cat", ["cat"]),
        ("slaves.a.tools", "['ls', 'cat']", ["ls", "cat"]),
        ("slaves.a.extra", '{"top_k": 20}', {"top_k": 20}),
    ]:
        config(gateway, "set", key, typed)
        assert json.loads(gateway.config_file.read_text())["slaves"]["a"][key[9:]] == stored
    assert "double quotes" in refusal(gateway, "set", "slaves.a.model", "[a, b]")


def test_an_invalid_change_changes_nothing(gateway):
    assert "between 1 and" in refusal(gateway, "set", "limits.max_rounds", "0")
    assert "whole number" in refusal(gateway, "set", "limits.max_rounds", "many")
    assert "did you mean 'cat'?" in refusal(gateway, "set", "slaves.coder.tools", "cta")
    assert "is missing" in refusal(gateway, "unset", "backends.local.url")
    pair = ["slaves.coder.backend", "b", "backends.b.url"]
    assert "no http address" in refusal(gateway, "set", *pair, "nonsense")
    config(gateway, "set", *pair, "http://127.0.0.1:1/v1")
    assert tune(gateway, "slaves.coder.reasoning", "hihg").is_error
    assert not tune(gateway, "slaves.coder.reasoning", "high").is_error


def test_a_stale_revision_is_refused(gateway):
    old = revision(gateway)
    new = tune(gateway, "limits.max_tokens", 100).text.split()[1]
    assert new == revision(gateway) != old
    assert "stale" in tune(gateway, "limits.max_tokens", 200, revision=old).text
    assert "stale" in refusal(gateway, "set", "limits.max_tokens", "200", "--revision", old)
    gateway.config_file.write_text(gateway.config_file.read_text() + "// by an editor")
    assert "stale" in tune(gateway, "limits.max_tokens", 200, revision=new).text
    assert "= 100 " in get(gateway, key="limits.max_tokens")
    config(gateway, "set", "limits.max_tokens", "200", "--revision", revision(gateway))
    assert "= 200 " in get(gateway, key="limits.max_tokens")


def test_of_rivals_one_wins_and_without_a_revision_all_land(gateway):
    base = revision(gateway)

    def rival(number):
        if number % 2:
            return not tune(gateway, "limits.max_tokens", number, revision=base).is_error
        words = ["set", "limits.max_tokens", str(number), "--revision", base]
        return gateway.cli("config", *words).returncode == 0

    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(rival, range(1, 9)))
        assert won.count(True) == 1
        list(pool.map(lambda n: config(gateway, "set", f"slaves.s{n}.model", "m"), range(8)))
    saved = json.loads(gateway.config_file.read_text())
    assert (saved["limits"]["max_tokens"], len(saved["slaves"])) == (won.index(True) + 1, 8)


def test_over_mcp_only_tunable_keys_change(gateway, model):
    before = gateway.config_file.read_text()
    for key, value in [
        ("roots", "/"),
        ("state_dir", "x"),
        ("local_only", False),
        ("backends.local.url", "http://127.0.0.1:1"),
        ("slaves.coder.backend", "local"),
        ("slaves.coder.tools", "*"),
        ("slaves.coder.extra", "{}"),
        ("slaves.coder", '{"model": "x"}'),
        ("limits", "null"),
        ("endpoints.team.network", True),
    ]:
        assert "not tunable" in tune(gateway, key, value).text, key
    assert "there is no 'new'" in tune(gateway, "slaves.new.model", "x").text
    assert "unknown project" in tune(gateway, "limits.max_tokens", 5, project="../x").text
    order = {"key": "roots", "value": "/", "revision": revision(gateway)}
    assert "not tunable" in gateway.cli("call", "config_set", json.dumps(order)).stdout
    assert gateway.config_file.read_text() == before

    model.play(then=says("OK"))
    assert not tune(gateway, "slaves.coder.temperature", 0.25).is_error
    gateway.delegate()
    assert model.requests[0]["temperature"] == 0.25
    assert "= -1 (default" in tune(gateway, "slaves.coder.temperature", "null").text


def test_no_slave_gets_the_settings(gateway, model):
    gateway.configure(slaves={"coder": {"tools": ["@config", "ls"]}})
    model.play(says("OK"))
    gateway.delegate()
    assert model.offered() == ["ls"]


def test_a_running_job_keeps_its_snapshot(gateway, model):
    gateway.configure(slaves={"coder": {"temperature": 0.5}})
    go = threading.Event()
    model.play(calls("ls").after(go), then=says("OK"))
    job = gateway.delegate(background=True).job
    until(lambda: model.requests)
    assert not tune(gateway, "slaves.coder.temperature", 1.5).is_error
    go.set()
    assert gateway.call("job_result", job_id=job).state == "done"
    gateway.delegate("another")
    assert [request["temperature"] for request in model.requests] == [0.5, 0.5, 1.5]


def test_links_and_modes_stay(gateway):
    real = gateway.folder / "dotfiles/geselle.json"
    real.parent.mkdir()
    gateway.config_file.rename(real)
    gateway.config_file.symlink_to("../../../dotfiles/geselle.json")
    real.chmod(0o664)
    assert not tune(gateway, "limits.max_tokens", 5).is_error
    assert "= 5 " in get(gateway, key="limits.max_tokens")
    assert gateway.config_file.is_symlink() and real.stat().st_mode & 0o777 == 0o664
    assert list(real.parent.iterdir()) == [real]
    real.chmod(0o444)
    assert "read-only" in refusal(gateway, "set", "limits.max_tokens", "6")


def test_the_first_change_makes_a_private_file(gateway):
    file = gateway.folder / "new/geselle.json"
    config(gateway, "set", "--config", str(file), "limits.max_tokens", "5")
    assert file.read_text() == '{\n  "limits": {\n    "max_tokens": 5\n  }\n}\n'
    assert file.stat().st_mode & 0o777 == 0o600


def test_no_listing_shows_a_credential(gateway, model):
    word = "hunter2x"
    gateway.set_secrets(STORED=f"stored {word}")
    gateway.env["EXPORTED"] = f"exported {word}"
    url = "http://127.0.0.1:1"
    gateway.configure(
        backends={
            "a": {"url": [f"http://me:{word}@127.0.0.1:1/v1", f"{url}/v1?key={word}"]},
            "b": {"url": f"{url}/{word * 3}/x/{word * 3}", "api_key_secret": f"hf_{word * 3}"},
        },
        slaves={
            "coder": {"extra": {"top_k": 20, "auth": {"key": word}}, "api_key_secret": "STORED"},
            "math": {"system_prompt": f"say stored {word} and exported {word}"},
            "general": {"backend": "b"},
        },
        upstreams={
            "c": {"command": ["true", "--key", word], "plain_env": {"K": word}, "enabled": False},
            "d": {"url": url, "plain_headers": {"K": word}, "enabled": False},
            "e": {"url": url, "headers": {"K": "EXPORTED"}, "enabled": False},
        },
    )
    texts = [get(gateway), config(gateway, "get"), gateway.delegate(slave_type="general").text]
    for expected in ['"top_k": 20', '"STORED"', '{"K": "EXPORTED"}', "[hidden]@127.0.0.1:1/v1"]:
        assert expected in texts[0]
    texts.append(config(gateway, "set", "web.searxng_url", f"http://me:{word}@127.0.0.1:1"))
    texts.append(refusal(gateway, "set", "web.brave_key_secret", f"sk-{word}"))
    texts.append(refusal(gateway, "set", "slaves.coder.extra", f"Bearer {word}"))
    texts.append(refusal(gateway, "set", "slaves.coder.model", json.dumps([{"key": word}])))
    assert "a listing hid" in refusal(gateway, "set", "backends.a.url", "http://[hidden]@a")
    gateway.stop()
    assert [text for text in [*texts, gateway.log] if word in text] == []


def test_config_set_takes_a_choice_as_an_array(gateway):
    revision = gateway.ok("config_get", endpoint="team").split()[1]
    change = {"key": "limits.max_tokens", "value": [1000, 2000], "revision": revision}
    assert "alternatives: 2000" in gateway.ok("config_set", endpoint="team", **change)
