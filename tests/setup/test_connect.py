"""`geselle connect`. Other readers than ours judge what it prints and writes."""

import json
import re
import ssl
import stat
import urllib.request
from urllib.parse import urlsplit

import pytest
import tomli
import yaml

from support.gateway import BINARY, until
from support.remote import make_certificate
from support.setup import free_port
from support.wire import Stdio, request

ARGS = ["stdio", "--endpoint", "delegate", "--wait-seconds", "3840"]
STARTED = {"command": str(BINARY), "args": ARGS}
CLIENTS = {
    "opencode": (
        "work/opencode.json",
        json.loads,
        "mcp",
        {"type": "local", "command": [str(BINARY), *ARGS], "timeout": 3900000},
    ),
    "claude": (
        "work/.mcp.json",
        json.loads,
        "mcpServers",
        {"type": "stdio", **STARTED, "timeout": 3900000, "alwaysLoad": True},
    ),
    "codex": (
        "home/.codex/config.toml",
        tomli.loads,
        "mcp_servers",
        {**STARTED, "tool_timeout_sec": 3900, "omit_tools_from": ["deferred", "code_mode"]},
    ),
    "hermes": (
        "home/.hermes/config.yaml",
        yaml.safe_load,
        "mcp_servers",
        {**STARTED, "args": [*ARGS[:-1], "400"], "timeout": 3900},
    ),
    "pi": (
        "home/.pi/agent/mcp.json",
        json.loads,
        "mcpServers",
        {**STARTED, "timeout": 3900, "exposure": "direct"},
    ),
}


def connect(gateway, *arguments, **options):
    done = gateway.cli("connect", *arguments, **options)
    assert done.returncode == 0, done.stderr
    return done


def put(gateway, client, content):
    file = gateway.folder / CLIENTS[client][0]
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def backups(file):
    return sorted(file.parent.glob(file.name + ".bak*"))


@pytest.mark.parametrize("client", CLIENTS)
def test_prints_and_writes_the_same(gateway, client):
    place, read, section, entry = CLIENTS[client]
    file = gateway.folder / place
    printed = connect(gateway, client)
    assert read(printed.stdout) == {section: {"geselle": entry}}
    assert file.name in printed.stderr and not file.exists()
    connect(gateway, client, "--write")
    assert "up to date" in connect(gateway, client, "--write").stdout
    assert (file.read_text(), backups(file)) == (printed.stdout, [])


def test_the_entry_delegates_and_offers_no_file_tools(gateway):
    entry = json.loads(connect(gateway, "pi").stdout)["mcpServers"]["geselle"]
    with Stdio(gateway, arguments=entry["args"][1:]) as wire:
        tools = wire.ask(request(1, "tools/list"))["result"]["tools"]
    assert {tool["name"] for tool in tools} == {
        "delegate_to_slave",
        "delegate_reading",
        "job_result",
        "job_control",
        "locate",
    }


@pytest.mark.parametrize("client", ["claude", "codex", "hermes"])
def test_other_places_are_handed_on_as_text(gateway, client):
    _, read, section, _ = CLIENTS[client]
    odd = str(gateway.folder / 'ä "$URL" #: \'\\.json')
    env = gateway.env | {"XDG_STATE_HOME": str(gateway.folder / "st")}
    entry = read(connect(gateway, client, "--config", odd, env=env).stdout)[section]["geselle"]
    assert entry["args"][:3] == ["stdio", "--config", odd]
    assert entry["env"] == {"XDG_STATE_HOME": env["XDG_STATE_HOME"]}


TOML = [
    "",
    'model = "x" # mine',
    "# größer\n[mcp_servers.other] # mine\ncommand = 'x'\n\n[a]\nb = 1979-05-27 07:32:00Z\n",
    'text = """\n[mcp_servers.geselle]\nurl = \\"""\n"""" # mine\nraw = \'\'\'\\\'\'\'\n',
    "list = [ # mine\n  [1, 2],\n  { a = '#]' },\n]\n[[skills]]\nmcp_servers = 1\n",
    '[ "mcp_servers" . \'geselle\' ]\n# mine\nurl = "http://old" # mine too\nenabled = true\n',
    '[mcp_servers.geselle]\nurl = "u"\n[mcp_servers.geselle.http_headers]\nA = "b"\n[x] # mine\n',
    '[mcp_servers.geselle.tools.job_result] # mine\napproval_mode = "approve"\n',
    '[mcp_servers] # mine\nother = { command = "x" }\n',
    '[mcp_servers]\ngeselle = { enabled = true, url = "u" } # mine\n',
    '[mcp_servers]\ngeselle = { url = "u", http_headers = { A = "b" } }\n',
    '[mcp_servers]\ngeselle.url = "u"\ngeselle.enabled = true # mine\n',
    'mcp_servers.other.command = "x" # mine\n[tui]\na = 1\n',
    "mcp_servers = {} # mine\n",
    'mcp_servers = { other = { command = "x" } }\n',
]
YAML = [
    "",
    "# mine",
    "---\n# mine\n",
    "{}\n",
    "model: größer 🙂 # mine\nmcp_servers:\n# mine too\ntoolsets: [a]\n",
    "mcp_servers: {} # mine\nafter: 1\n",
    "mcp_servers: ~\n",
    "mcp_servers: {other: {command: x}} # mine\n",
    "{mcp_servers: {geselle: {url: u, enabled: true}}}\n",
    "{mcp_servers: null}\n",
    "mcp_servers:\n    other:\n        args:\n        - a # mine\n\n# mine too\nafter: 1",
    "prompt: |\n  mcp_servers:\n    geselle: 1\n\n",
    "mcp_servers:\n  other:\n    note: >\n      text\nafter: 1\n...\n",
    "base: &b {a: 1}\nmcp_servers:\n  other: *b # mine\nnested:\n  mcp_servers: 1\n",
    "'mcp_servers':\n  geselle:\n    url: u # mine\n    headers:\n      A: b\n    enabled: true\n",
    "mcp_servers:\n  geselle:\n    command: old\n    args:\n    - stdio\n    timeout:\n  z: {}\n",
    "mcp_servers:\n  geselle: # mine\n",
]
JSON = [
    "",
    "{}",
    '{"theme":"dark","mcpServers":{"other":{"command":"x"}},"n":12345678901234567890}',
    '{\n\t"mcpServers": {\n\t\t"geselle": {"type": "http", "url": "u", "enabled": true}\n\t}\n}\n',
]
SAVED = {
    "plain": lambda text: text.encode(),
    "windows": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
}


@pytest.mark.parametrize(("client", "texts"), [("codex", TOML), ("hermes", YAML), ("pi", JSON)])
@pytest.mark.parametrize("saved", SAVED)
def test_the_rest_of_a_file_stays(gateway, client, texts, saved):
    _, read, section, entry = CLIENTS[client]
    for text in texts:
        file = put(gateway, client, SAVED[saved](text))
        expected = (read(text) if text else None) or {}
        servers = expected[section] = expected.get(section) or {}
        gone = ("type", "url", "headers", "http_headers")
        kept = {k: v for k, v in (servers.get("geselle") or {}).items() if k not in gone}
        servers["geselle"] = kept | entry

        connect(gateway, client, "--write")
        after = file.read_bytes().decode()
        assert read(after.removeprefix("\ufeff")) == expected, (text, after)
        assert after.count("# mine") == text.count("# mine"), (text, after)
        if saved == "windows" and "\n" in text:
            assert after[0] == "\ufeff" and after.count("\n") == after.count("\r\n"), after
        assert "up to date" in connect(gateway, client, "--write").stdout, (text, after)
        [backup] = backups(file)
        assert backup.read_bytes() == SAVED[saved](text)
        backup.unlink()


def test_comments_in_json_stay_and_the_file_that_exists_is_taken(gateway):
    text = '{\n  // mine\n  "mcp": { /* too */ },\n  "model": "x", // and this\n}\n'
    file = gateway.put("opencode.jsonc", text.encode("utf-16"))
    connect(gateway, "opencode", "--write")
    after = file.read_text("utf-8-sig")
    assert all(part in after for part in ("// mine", "/* too */", '"x", // and this', "geselle"))
    assert backups(file)[0].read_text("utf-16") == text
    assert not (gateway.root / "opencode.json").exists()


def test_a_file_that_hermes_wrote_anew_is_up_to_date(gateway):
    put(gateway, "hermes", yaml.dump(yaml.safe_load(connect(gateway, "hermes").stdout)))
    assert "up to date" in connect(gateway, "hermes", "--write").stdout


def test_a_link_stays_and_no_backup_is_lost(gateway):
    gateway.configure(listen="127.0.0.1:4000")
    real = gateway.put("dotfiles/codex.toml", "a = 1\n")
    real.chmod(0o640)
    link = gateway.folder / "elsewhere/config.toml"
    link.parent.mkdir()
    link.symlink_to(real)
    gateway.env["CODEX_HOME"] = str(link.parent)
    connect(gateway, "codex", "--write")
    connect(gateway, "codex", "--write", "--http", "--endpoint", "default")
    assert tomli.loads(real.read_text())["mcp_servers"]["geselle"] == {
        "url": "http://127.0.0.1:4000/mcp?wait_seconds=3840",
        "tool_timeout_sec": 3900,
        "omit_tools_from": ["deferred", "code_mode"],
    }
    assert link.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o640
    assert ["command" in file.read_text() for file in backups(link)] == [False, True]


@pytest.mark.parametrize(
    ("client", "content", "reason"),
    [
        ("codex", 'a = 1\nb = "open\n', "invalid TOML in line 2"),
        ("codex", "model = gpt\n", "invalid TOML in line 1, at: gpt"),
        ("codex", "model\xa0= 1\n", "the invisible U+00A0"),
        ("hermes", "mcp_servers:\rafter: 1\r", "CR alone"),
        ("codex", "a = " + "[" * 5000, "invalid TOML in line 1"),
        ("codex", "\n[[mcp_servers]]\n", "'mcp_servers' in line 2 is not a table"),
        ("codex", "# gr\xf6\xdfer\n".encode("latin-1"), "not UTF-8"),
        ("hermes", "a:\n\tb: 1\n", "invalid YAML in line 2"),
        ("hermes", "a: " + "[" * 5000, "nested"),
        ("hermes", "mcp_servers:\n- a\n", "is not a mapping"),
        ("hermes", "a: &x {}\nmcp_servers: *x\n", "alias"),
        ("hermes", "a: 1\n---\nb: 2\n", "second document"),
        ("pi", '{"a": ', "line 1"),
        ("pi", '{"mcpServers": []}', "mcpServers"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_file_that_cannot_be_changed_costs_nothing(gateway, client, content, reason):
    file = put(gateway, client, content)
    before = file.read_bytes(), gateway.config_file.read_text()
    done = gateway.cli("connect", client, "--write", "--remote", "127.0.0.1:4001")
    assert (done.returncode, done.stdout) == (1, "")
    assert reason in done.stderr and file.name in done.stderr
    assert (file.read_bytes(), gateway.config_file.read_text()) == before
    assert not backups(file) and not gateway.state.exists()


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["codx"], "did you mean 'codex'"),
        (["chatgpt"], "OAuth"),
        (["open-webui", "--stdio"], "only HTTP"),
        (["openwebui", "--write"], "no file"),
        (["pi", "--endpoint", "x"], "unknown endpoint"),
        (["pi", "--http", "--endpoint", "terminal"], "terminal"),
        (["pi", "--http"], "no fixed port"),
        (["pi", "--key", "k"], "go with --remote"),
        (["pi", "--remote", "nas:0"], "other than 0"),
        (["pi", "--remote", "192.168.1.5"], "unencrypted"),
        (["openwebui", "--remote", "nas.lan"], "unencrypted"),
        (["pi", "--remote", "0.0.0.0"], "unencrypted"),
        (["pi", "--remote", "http://nas", "--listen", "0.0.0.0:0"], "port 0"),
        (["pi", "--remote", "http://nas/mcp"], "no path"),
        (["pi", "--remote", "gateway.example.org"], "unencrypted"),
        (["pi", "--remote", "nas", "--key", "k"], "both"),
        (["pi", "--remote", "nas", "--key", "absent", "--certificate", "absent"], "absent"),
    ],
)
def test_refusals(gateway, arguments, reason):
    done = gateway.cli("connect", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert reason in done.stderr


def test_the_home_is_no_project(gateway):
    assert "no project" in gateway.cli("connect", "claude", "--write", cwd=gateway.home).stderr
    connect(gateway, "claude", "--write", "--file", "all.json", cwd=gateway.home)
    assert "geselle" in (gateway.home / "all.json").read_text()


@pytest.mark.parametrize(
    ("arguments", "listener"),
    [
        (["http://nas"], {"address": "0.0.0.0:3001", "url": "http://nas:3001", "plain_http": True}),
        (
            ["http://[fd00::5]"],
            {"address": "[fd00::5]:3001", "url": "http://[fd00::5]:3001", "plain_http": True},
        ),
        (
            ["a.ts.net"],
            {"address": "0.0.0.0:3001", "url": "http://a.ts.net:3001", "plain_http": True},
        ),
        (["localhost:81"], {"address": "127.0.0.1:81", "url": "http://localhost:81"}),
        (["https://A.example.org/"], {"address": "127.0.0.1:3001", "url": "https://a.example.org"}),
        (
            ["0.0.0.0:81", "--listen", "127.0.0.2:82"],
            {"address": "127.0.0.2:82", "url": "http://host.docker.internal:81"},
        ),
    ],
)
def test_the_listener_follows_from_the_address(gateway, arguments, listener):
    for _ in range(2):
        done = connect(gateway, "openwebui", "--remote", *arguments)
        assert json.loads(gateway.config_file.read_text())["listeners"] == {"remote": listener}
        assert f"{listener['url']}/mcp/operator" in done.stdout
        assert ("plain HTTP" in done.stderr) == ("plain_http" in listener)


def status(gateway, port, path, **headers):
    """Of a tools/list at another listener; None while that is not open."""
    main, gateway.port = gateway.port, port
    try:
        return gateway.send("tools/list", path=path, headers=headers).getresponse().status
    except ConnectionRefusedError:
        return None
    finally:
        gateway.port = main


def test_open_webui_calls_from_docker(gateway):
    port = free_port()
    gateway.config_file.write_text("// mine\n" + gateway.config_file.read_text())
    gateway.start()
    host = f"host.docker.internal:{port}"
    arguments = ["openwebui", "--remote", host, "--listen", f"127.0.0.1:{port}"]
    form = connect(gateway, *arguments).stdout
    urls = [urlsplit(url) for url in re.findall(r'URL: "?([^"\s]+)', form)]
    [token] = set(re.findall(r"Key: (\S+)", form))
    assert [(url.netloc, url.path) for url in urls] == [
        (host, f"/mcp/{name}") for name in ("operator", "web", "knowledge", "delegate")
    ]
    proof = {"Authorization": f"Bearer {token}"}
    assert until(lambda: status(gateway, port, "/mcp/web", Host=host)) == 401
    for url in urls:
        assert status(gateway, port, f"{url.path}?{url.query}", Host=host, **proof) == 200
    assert status(gateway, port, "/mcp/web", Host="host.containers.internal", **proof) == 200
    assert status(gateway, port, "/mcp/web", Host="other.internal", **proof) == 403
    assert status(gateway, port, "/mcp/team", Host=host, **proof) == 403
    assert token not in connect(gateway, *arguments).stdout
    assert status(gateway, port, "/mcp/web", Host=host, **proof) == 200
    text = gateway.config_file.read_text()
    assert text.startswith("// mine\n") and token not in text + gateway.log


@pytest.mark.parametrize(
    ("client", "place"),
    [
        ("opencode", ".config/opencode/opencode.json"),
        ("claude", ".claude.json"),
        ("codex", ".codex/config.toml"),
        ("hermes", ".hermes/config.yaml"),
    ],
)
def test_a_token_goes_to_a_private_file_and_is_kept_while_it_is_good(gateway, client, place):
    _, read, section, _ = CLIENTS[client]
    file = gateway.home / place
    file.parent.mkdir(exist_ok=True)
    file.touch(0o644)
    arguments = [client, "--write", "--remote", "127.0.0.1:4001"]
    done = connect(gateway, *arguments)
    first = file.read_text()
    [token] = set(re.findall(r'Bearer ([^"]+)', first))
    assert len(read(first)[section]) == first.count(token) == 4
    assert token not in done.stdout + done.stderr
    assert stat.S_IMODE(file.stat().st_mode) == 0o600 and not any(gateway.root.iterdir())
    assert "up to date" in connect(gateway, *arguments).stdout
    assert gateway.cli("token", "revoke", client).returncode == 0
    connect(gateway, *arguments)
    assert token not in file.read_text() and file.read_text().count("Bearer") == 4


def test_a_listener_with_other_settings_is_left_alone(gateway):
    gateway.configure(listeners={"mine": {"address": "127.0.0.1:4001", "endpoint": "web"}})
    done = gateway.cli("connect", "pi", "--remote", "127.0.0.1:4001")
    assert (done.returncode, done.stdout) == (1, "") and "'mine'" in done.stderr
    connect(gateway, "pi", "--remote", "127.0.0.1:4002")
    assert list(json.loads(gateway.config_file.read_text())["listeners"]) == ["mine", "remote"]


def test_no_proxy_is_let_in_where_the_same_user_needs_no_token(gateway):
    gateway.configure(listen="127.0.0.1:4000", listeners={"mine": {"address": "127.0.0.1:4001"}})
    before = gateway.config_file.read_text()
    for address in ("127.0.0.1:4000", "127.0.0.1:4001"):
        done = gateway.cli("connect", "pi", "--remote", "https://a.example", "--listen", address)
        assert done.returncode == 1 and "another port" in done.stderr
        assert gateway.config_file.read_text() == before
    connect(gateway, "pi", "--remote", "127.0.0.1:4000")
    assert "remote" not in gateway.config_file.read_text()


def test_tls(gateway):
    port, files = free_port(), make_certificate(gateway.folder)
    paths = ["--certificate", "../tls.crt", "--key", "../tls.private"]
    done = connect(gateway, "pi", "--remote", f"127.0.0.1:{port}", *paths)
    entry = json.loads(done.stdout)["mcpServers"]["geselle-web"]
    gateway.start()
    until(lambda: f"https://127.0.0.1:{port}" in gateway.log)
    headers = entry["headers"] | {"Content-Type": "application/json"}
    asking = urllib.request.Request(
        entry["url"], json.dumps(request(1, "tools/list")).encode(), headers
    )
    trust = ssl.create_default_context(cafile=files["certificate"])
    with urllib.request.urlopen(asking, context=trust) as reply:
        assert b"web_fetch" in reply.read()
    assert re.search(r"ok +certificate of remote: good for \d+ more", gateway.cli("doctor").stdout)


def test_local_http_gets_a_token_when_the_same_user_needs_one(gateway):
    gateway.configure(listen=f"127.0.0.1:{free_port()}", access={"trust_same_user": False}).start()
    entry = json.loads(connect(gateway, "opencode", "--http").stdout)["mcp"]["geselle"]
    assert entry["url"] == gateway.url("/mcp/delegate?wait_seconds=3840")
    assert status(gateway, gateway.port, "/mcp/delegate") == 401
    assert status(gateway, gateway.port, "/mcp/delegate", **entry["headers"]) == 200


def test_a_second_endpoint_leaves_no_twin_of_the_first(gateway):
    connect(gateway, "claude", "--write")
    connect(gateway, "claude", "--write", "--endpoint", "delegate", "--endpoint", "team")
    entries = json.loads((gateway.root / ".mcp.json").read_text())["mcpServers"]
    assert list(entries) == ["geselle", "geselle-team"]


@pytest.mark.parametrize(
    ("client", "folder"), [("codex", ".agents"), ("claude", ".claude"), ("hermes", ".hermes")]
)
def test_the_skill_is_updated_and_nothing_else(gateway, client, folder):
    skill = gateway.home / folder / "skills/geselle/SKILL.md"
    connect(gateway, client)
    connect(gateway, client, "--write", "--endpoint", "web")
    assert not skill.exists()
    connect(gateway, client, "--write")
    text = skill.read_text()
    assert yaml.safe_load(text.split("---")[1])["name"] == "geselle"
    skill.write_bytes((text.replace("slow", "old") + "Mine.\n").replace("\n", "\r\n").encode())
    connect(gateway, client, "--write")
    assert skill.read_bytes().decode() == (text + "Mine.\n").replace("\n", "\r\n")
    skill.write_text("All mine.\n")
    assert "left as it is" in connect(gateway, client, "--write").stderr
    assert skill.read_text() == "All mine.\n"
