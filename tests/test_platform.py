"""platform_info and `geselle doctor`. Every backend is configured, so no usual port is probed."""

import re

import pytest

from support.site import Site

KEY = "fake-key-" + "0123456789"


@pytest.fixture
def healthy(gateway):
    return gateway.configure(backends={"local": {"context_tokens": 16384}})


def broken(gateway):
    """The doctor's findings of what is broken, which its exit status must agree with."""
    done = gateway.cli("doctor")
    lines = re.findall(r"^BROKEN (.*)", done.stdout, re.MULTILINE)
    assert (done.returncode, done.stderr) == (1 if lines else 0, "")
    return lines


def test_platform_info_describes_the_installation(healthy, model):
    text = healthy.ok("platform_info")
    assert f"backend local: up at {model.url}, model scripted, context 16384 tokens" in text
    assert re.search(rf"^root {healthy.root}: [\d.]+\s\w+ free$", text, re.MULTILINE)
    assert re.search(r"host: \d+ cores, load [\d.]+ .* memory [\d.]+\s.B free of", text)
    assert "\n- web: web_fetch\n" in text
    assert "\n- researcher: web_fetch\n" in text
    assert "- terminal" not in text
    assert "edits ~/.config/geselle/config.json" in text
    assert "BROKEN" not in text
    assert len(text) < 2500
    assert not model.requests


def test_platform_info_shows_the_roots_of_the_caller(healthy):
    own = healthy.folder / "own"
    own.mkdir()
    healthy.configure(endpoints={"knowledge": {"roots": [str(own)]}})
    text = healthy.ok("platform_info", endpoint="knowledge")
    assert f"root {own}:" in text
    assert str(healthy.root) not in text


def test_a_hanging_backend_hides_neither_the_others_nor_a_password(healthy):
    healthy.set_secrets(KEY=KEY)
    with Site() as site:
        site.put("/v1/models", site.drip)
        slow = {"url": f"http://me:hunter2@{site.host}/v1", "api_key_secret": "KEY"}
        locked = {"url": f"http://me:hunter2@{site.host}/locked/v1", "api_key_secret": "KEY"}
        site.put("/locked/v1/models", {"error": f"bad key {KEY}"}, status=401)
        healthy.configure(backends={"slow": slow, "locked": locked})
        text = healthy.ok("platform_info")
    assert f"BROKEN: backend slow: no answer from {site.url}/v1 within" in text
    assert "BROKEN: backend locked" in text
    assert "model scripted" in text
    assert "hunter2" not in text and KEY not in text


def test_the_owners_page(healthy):
    article = healthy.put("wiki/Changes.md", "# Changes\n\nAsk on the mailing list first.\n")
    healthy.configure(wiki={"dirs": [str(article.parent)], "platform_article": "changes"})
    assert "Ask on the mailing list first." in healthy.ok("platform_info")
    article.unlink()
    assert "BROKEN: wiki.platform_article" in healthy.ok("platform_info")


def test_doctor_on_a_sound_installation(healthy):
    done = healthy.cli("doctor")
    assert done.returncode == 0, done.stdout
    for topic in ["configuration", "state", "root", "file cage", "backend", "command sandbox"]:
        assert re.search(rf"^ok +{topic}", done.stdout, re.MULTILINE)
    assert "model scripted, context 16384 tokens" in done.stdout
    assert re.search(r"^note +web_search: off; .*searxng_url.*brave_key", done.stdout, re.MULTILINE)
    assert not any(file.is_socket() for file in healthy.state.glob("*"))


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"rots": []}, "did you mean 'roots'"),
        ({"roots": ["absent"]}, "absent: No such file or directory; create the folder"),
        ({"endpoints": {"web": {"read_roots": ["config.json"]}}}, "Not a directory"),
        ({"wiki": {"dirs": ["absent"]}}, "wiki ~/.config/geselle/absent"),
        ({"web": {"brave_key_secret": "BRAVE"}}, "geselle secret set BRAVE"),
        ({"web": {"allow_hosts": ["wiki.lan", "10.0.0.*"]}}, "entry 2"),
        ({"slaves": {"coder": {"model": "absent"}}}, "backend local for coder: "),
    ],
)
def test_doctor_names_what_is_broken(healthy, keys, expected):
    [line] = broken(healthy.configure(**keys))
    assert expected in line


def test_doctor_on_a_stopped_backend(healthy, model):
    model.stop()
    [line] = broken(healthy)
    assert "start the model server" in line


def test_doctor_on_an_unusable_state_directory(healthy):
    assert "set state_dir" in broken(healthy.configure(state_dir="config.json/state"))[0]


def test_doctor_asks_a_backend_only_for_the_models_of_its_slaves(healthy):
    with Site() as site:
        site.put("/v1/models", {"data": [{"id": "other"}]})
        healthy.configure(backends={"spare": {"url": site.url + "/v1"}})
        assert not broken(healthy.configure(slaves={"coder": {"model": "scripted"}}))
        [line] = broken(healthy.configure(slaves={"coder": {"backend": "spare"}}))
    assert line.startswith("backend spare for coder: ")
