"""One contract for the example servers on all their transports, and what PHP's HTTP refuses."""

import asyncio
import http.client
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from signal import SIGKILL
from urllib.parse import urlsplit

import pytest
from mcp import Client, StdioServerParameters

from support.gateway import PROJECT, until
from support.other_server import PREFIX, STATELESS
from support.relayed import until_listed, with_progress

PYTHON = [sys.executable, str(PROJECT / "examples/python-server/server.py")]
SERVE = "import runpy, sys; runpy.run_path(sys.argv[1])['server'].run(sys.argv[2], port=0)"
PROCESSES = "exec,shell_exec,system,passthru,popen,proc_open,pcntl_exec,pcntl_fork"
PHP = ["php", "-n", "-d", f"disable_functions={PROCESSES}", "-d", "display_errors=1"]
PHP_STDIO = [*PHP, str(PROJECT / "examples/php-server/server.php")]
TOKEN = "a-token-of-good-length"


@contextmanager
def serving(command, log, **options):
    """The address that a server prints."""
    with log.open("w") as file:
        server = subprocess.Popen(command, stderr=file, start_new_session=True, **options)
    try:
        yield until(lambda: re.search(r"http://127.0.0.1:\d+(?=\D)", log.read_text()), 60)[0]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, SIGKILL)
        server.wait()


@pytest.fixture
def hosted(tmp_path):
    """PHP's example, uploaded whole into a web root. Yields the address of its entry."""
    folder = shutil.copytree(PROJECT / "examples/php-server", tmp_path / "www")
    (folder / "token.php").write_text(f"\ufeff<?php\r\nreturn '{TOKEN}';\r\n", "utf-8")
    env = {"PATH": os.environ["PATH"], "PHP_CLI_SERVER_WORKERS": "4"}
    with serving([*PHP, "-S", "127.0.0.1:0", "-t", folder], tmp_path / "log", env=env) as site:
        yield f"{site}/public/"


@pytest.fixture(params=["php-stdio", "php-http", "stdio", "streamable-http", "sse"])
def example(request, tmp_path):
    """The settings for PHP's server, or for Python's, on one of the transports."""
    kind = request.param
    if kind == "php-http":
        yield {"url": request.getfixturevalue("hosted"), "headers": {"Authorization": "NOTES"}}
    elif kind.endswith("stdio"):
        yield {"command": PYTHON if kind == "stdio" else PHP_STDIO}
    else:
        with serving([sys.executable, "-c", SERVE, PYTHON[1], kind], tmp_path / "log") as site:
            yield {"url": site + ("/sse" if kind == "sse" else "/mcp")}


@pytest.mark.parametrize("protocol", ["auto", "handshake"])
def test_the_examples_keep_one_contract(gateway, example, protocol):
    gateway.set_secrets(NOTES=TOKEN)
    gateway.configure(upstreams={"notes": example | {"protocol": protocol}})
    kept = until_listed(gateway, "notes__recall")
    assert kept["notes__remember"]["inputSchema"]["required"] == ["title", "text"]
    assert kept["notes__recall"]["annotations"]["readOnlyHint"]
    text = 'Grüße,\n"world" 😀'
    assert gateway.ok("notes__remember", title="a", text=text) == "kept 'a'"
    assert gateway.ok("notes__remember", title="b", text="x " * 100_000) == "kept 'b'"
    assert gateway.ok("notes__recall", title="a") == text
    assert "there is no note 'c'" in gateway.refused("notes__recall", title="c")
    assert "title" in gateway.refused("notes__recall")
    steps, result = with_progress(gateway, "notes__count_words")
    assert steps == [(1, 2), (2, 2)]
    assert result["structuredContent"] == {"a": 3, "b": 100_000}
    assert gateway.cli("call", "notes__recall", '{"title": "a"}').stdout.strip() == text
    assert "upstream 'notes'" not in gateway.log


def test_the_official_client_takes_php_on_stdio():
    async def converse():
        async with Client(StdioServerParameters(command="php", args=PHP_STDIO[1:])) as client:
            await client.call_tool("remember", {"title": "0", "text": "two words"})
            return await client.list_tools(), await client.call_tool("count_words", {})

    listed, counted = asyncio.run(converse())
    assert len(listed.tools) == 3 and counted.structured_content == {"0": 2}


def post(url, body, headers=None, method="POST", token=TOKEN):
    place = urlsplit(url)
    shown = {"Authorization": f"Bearer {token}"} if token else {}
    text = body if isinstance(body, str) else json.dumps({"jsonrpc": "2.0", "id": 1} | body)
    with closing(http.client.HTTPConnection(place.netloc, timeout=30)) as connection:
        connection.request(method, place.path, text, shown | (headers or {}))
        response = connection.getresponse()
        return response.status, response.read().decode()


def tool_call(name, **arguments):
    return {"method": "tools/call", "params": {"name": name, "arguments": arguments}}


def test_php_lets_in_only_the_token(hosted, tmp_path):
    write = tool_call("remember", title="a", text="private")
    assert post(hosted, write, token=TOKEN[:-1]) == (401, "the token is wrong\n")
    status, advice = post(hosted, write, token=None)
    assert status == 401 and "X-Api-Key" in advice
    assert post(hosted, write, {"Origin": hosted})[0] == 403
    assert post(hosted, write, method="GET")[0] == 405
    assert post(hosted, " " * (2 << 20))[0] == 413
    assert not (tmp_path / "www/data.php").exists()

    assert "kept" in post(hosted, write, {"X-Api-Key": TOKEN}, token=None)[1]
    for file in (tmp_path / "www").glob("*.php*"):
        page = post(hosted.replace("public/", file.name), "", method="GET", token=None)[1]
        assert page.strip("\ufeff") == "", file
    (tmp_path / "www/token.php").unlink()
    assert post(hosted, write, token=None)[0] == 503


def test_php_answers_bad_messages(hosted):
    def fault(body, headers=None):
        status, text = post(hosted, body, headers)
        return status, json.loads(text)["error"]["code"]

    def stateless(method, revision=STATELESS):
        body = {"method": method, "params": {"_meta": {PREFIX + "protocolVersion": revision}}}
        return body, {"MCP-Protocol-Version": revision, "Mcp-Method": method}

    assert fault("{") == (400, -32700)
    for text in ["[]", '"id"', "5", '{"id": 1, "method": "ping", "params": "a"}']:
        assert fault(text) == (400, -32600)
    assert fault({"method": "nothing"}) == (200, -32601)
    assert fault({"method": "tools/call"}) == fault(tool_call("nothing")) == (200, -32602)
    assert fault(*stateless("ping")) == (404, -32601)
    assert fault(*stateless("tools/list", "2030-01-01")) == (400, -32022)
    assert fault(stateless("tools/list")[0], stateless("ping")[1]) == (400, -32020)
    assert post(hosted, '{"method": "notifications/initialized"}') == (202, "")
    assert '"isError":true' in post(hosted, tool_call("recall", title=["a"]))[1]


def test_php_loses_no_note(hosted, tmp_path):
    def remember(number):
        return post(hosted, tool_call("remember", title=str(number), text="?> <?php a"))[1]

    with ThreadPoolExecutor(8) as pool:
        assert all("kept" in reply for reply in pool.map(remember, range(40)))
    counts = json.loads(post(hosted, tool_call("count_words"))[1])["result"]["structuredContent"]
    assert counts == {str(number): 3 for number in range(40)}

    data = tmp_path / "www/data.php"
    damaged = data.read_text()[:-5]
    data.write_text(damaged)
    assert "-32603" in remember(41) and data.read_text() == damaged


@pytest.mark.parametrize(("https", "refused"), [("off", True), ("on", False)])
def test_php_wants_encryption_off_loopback(https, refused):
    # On the command line, PHP takes a request's variables from the environment.
    request = {"REMOTE_ADDR": "192.0.2.1", "HTTPS": https, "REQUEST_METHOD": "GET"}
    request |= {"NOTES_TOKEN": TOKEN, "REDIRECT_HTTP_AUTHORIZATION": f"Bearer {TOKEN}"}
    entry = PROJECT / "examples/php-server/public/index.php"
    said = subprocess.check_output([*PHP, entry], env=os.environ | request, text=True)
    assert ("use https" if refused else "only POST") in said
