"""The official SDKs get, use and refresh a token over TLS, with the owner's approval."""

import asyncio
import re
import ssl
import subprocess
from pathlib import Path

import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth

from support.remote import change_keys, remote_entrance

RUN_OUT = "UPDATE keys SET expires = expires - 3601"


@pytest.fixture
def entrance(gateway):
    return remote_entrance(gateway)


@pytest.fixture
def browser(entrance):
    with httpx2.Client(verify=ssl.create_default_context(cafile=entrance.certificate)) as client:
        yield client


def approve(gateway, page):
    command = re.search(r"geselle (token approve [^<]+)", page.text)[1]
    assert gateway.cli(*command.split()).returncode == 0


def test_python(gateway, entrance, browser, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", entrance.certificate)
    visits = []

    def visit(url):
        page = browser.get(url, follow_redirects=True)
        approve(gateway, page)
        browser.get(page.url, follow_redirects=True)

    async def open_url(url):
        visits.append(asyncio.create_task(asyncio.to_thread(visit, url)))

    async def converse():
        auth = BrowserAuth("Chat", open_url=open_url)
        async with Client(f"{entrance.site}/mcp", auth=auth) as client:
            first = await client.call_tool("rechnen", {"expression": "6*7"})
            change_keys(gateway, RUN_OUT)
            second = await client.call_tool("rechnen", {"expression": "6*8"})
        await asyncio.gather(*visits)
        return [result.content[0].text.split()[0] for result in (first, second)]

    assert asyncio.run(converse()) == ["42", "48"] and len(visits) == 1


@pytest.mark.parametrize("major", ["1", "2"])
def test_typescript(gateway, entrance, browser, major):
    command = ["node", Path(__file__).with_name("authorize.mjs"), major, f"{entrance.site}/mcp"]
    env = gateway.env | {"NODE_EXTRA_CA_CERTS": entrance.certificate}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=env, **pipes) as client:

        def say(line):
            print(line, file=client.stdin, flush=True)

        address = client.stdout.readline().strip()
        approve(gateway, browser.get(address))
        say(browser.get(address).headers["Location"])
        say("6*7")
        assert client.stdout.readline() == "42\n"
        change_keys(gateway, RUN_OUT)
        say("6*8")
        assert client.stdout.readline() == "48\n"
    assert client.returncode == 0
