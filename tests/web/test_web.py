"""Where web_fetch may go, its limits and its paging; and web_search. Servers are on loopback."""

import gzip
import json
import re
from urllib.parse import quote

import pytest

from support.model import calls, says
from support.site import Site

KEY = "fake key/" + "0123456789"


@pytest.fixture
def site(gateway):
    with Site() as server:
        gateway.configure(web={"allow_hosts": [server.host]})
        yield server


@pytest.fixture
def other():
    with Site() as server:
        yield server


def fetch(gateway, url, **more):
    return gateway.ok("web_fetch", endpoint="web", url=url, **more)


def refusal(gateway, url, **more):
    return gateway.refused("web_fetch", endpoint="web", url=url, **more)


def test_only_listed_hosts_may_be_local(gateway, site, other):
    gateway.env["http_proxy"] = other.url
    assert fetch(gateway, site.put("/", "allowed")) == "allowed"
    for url in [
        other.put("/", "private"),
        f"http://localhost:{site.port}/",
        f"http://2130706433:{other.port}/",
        site.redirect("/away", other.url),
        site.put("/refresh", f"<meta http-equiv=refresh content='0; url={other.url}'>"),
    ]:
        assert "web.allow_hosts" in refusal(gateway, url)
    assert not other.requests


def test_nothing_local_is_allowed_by_default(gateway, other):
    assert "private, local or reserved" in refusal(gateway, other.put("/", "private"))
    assert not other.requests


def test_only_http_is_spoken(gateway, site):
    file = gateway.put("notes", "private").as_uri()
    assert "not an http or https address" in refusal(gateway, file)
    assert "redirects, but 'file:" in refusal(gateway, site.redirect("/file", file))
    assert "hunter2" not in refusal(gateway, f"http://me:hunter2@{site.host}/")
    assert len(site.requests) == 1


def test_redirects(gateway, site):
    gateway.configure(web={"max_redirects": 2})
    site.put("/new/page", "<a href=next>next</a>")
    site.put("/1", "<meta http-equiv=Refresh content=\"0;URL='new/page'\">")
    assert fetch(gateway, site.redirect("/2", "/1")) == f"[next]({site.url}/new/next)"
    assert "web.max_redirects" in refusal(gateway, site.redirect("/3", "/2"))


def test_size_and_time_are_bounded(gateway, site):
    gateway.configure(web={"max_bytes": 2000, "timeout_seconds": 2})

    def zipped(size):
        return site.put("/", gzip.compress(b"a" * size), Content_Encoding="gzip")

    assert fetch(gateway, zipped(2000)) == "a" * 2000
    assert "web.max_bytes" in refusal(gateway, zipped(2001))
    assert "web.timeout_seconds" in refusal(gateway, site.put("/slow", site.drip))


def test_failures_name_the_cause(gateway, site):
    assert "HTTP 404; check the address" in refusal(gateway, site.url + "/absent")
    assert "no such id" in refusal(gateway, site.put("/api", {"error": "no such id"}, status=400))
    assert "try later" in refusal(gateway, site.put("/cut", "half", Content_Length=100))


def test_secrets_are_not_sent(gateway, site):
    gateway.set_secrets(KEY=KEY)
    gateway.configure(web={"searxng_url": site.url})
    url = site.put("/", "fine")
    for form in [KEY, KEY.upper(), quote(KEY, safe="") + "%", KEY.replace(" ", "+")]:
        assert "secret 'KEY'" in refusal(gateway, f"{url}?q={form}")
    assert "secret 'KEY'" in gateway.refused("web_search", endpoint="web", query=f"what is {KEY}")
    assert not site.requests
    assert fetch(gateway, url + "?q=fake+key") == "fine"


def read_part(gateway, url, **more):
    """The text of one part, and the offset of the next."""
    text, note = fetch(gateway, url, **more).rsplit("\n", 1)
    assert len(f"{text}\n{note}".encode()) <= 1000
    following = re.search(r"offset=(\d+)", note)
    return text, following and int(following[1])


def test_paging_neither_refetches_nor_shifts(gateway, site):
    gateway.configure(limits={"output_bytes": 1000}).set_secrets(KEY=KEY)
    whole = "ä€" * 500 + KEY * 100 + "a line\n" * 200
    url = site.put("/", whole, "text/plain")
    text, offset = read_part(gateway, url)
    site.put("/", "changed")
    gateway.stop()
    while offset:
        more, offset = read_part(gateway, url, offset=offset)
        text += more
    assert text == whole.replace(KEY, "[masked:KEY]")
    assert "past the end" in refusal(gateway, url, offset=99999)
    assert len(site.requests) == 1
    assert fetch(gateway, url) == "changed"
    assert "past the end" in refusal(gateway, url, offset=100)


def test_kept_pages_are_few_and_follow_the_rules(gateway, site):
    gateway.configure(limits={"output_bytes": 1000})
    url = site.put("/", "word " * 300)
    for number in range(34):
        fetch(gateway, f"{url}?{number}")
    assert len(list((gateway.state / "pages").iterdir())) == 32
    assert fetch(gateway, url + "?33", offset=5).startswith("word")
    assert fetch(gateway, url + "?0", offset=5).startswith("[fetched anew")
    gateway.stop()
    gateway.configure(web={"allow_hosts": []})
    assert "web.allow_hosts" in refusal(gateway, url + "?33", offset=5)


def test_a_long_page_starts_at_its_fragment(gateway, site):
    gateway.configure(limits={"output_bytes": 1000})
    url = site.put("/", f"<title>T</title>{'<p>filler' * 200}<h2 id='größe'>Size</h2>text")
    assert fetch(gateway, url + "#größe").startswith("## Size\n\ntext\n[bytes ")
    assert fetch(gateway, site.redirect("/old", url) + "#größe").startswith("## Size")
    assert fetch(gateway, url + "#größe", offset=0).startswith("# T")
    assert fetch(gateway, url + "#absent").startswith("# T")


def test_from_the_command_line(gateway, site):
    gateway.start()
    done = gateway.cli("call", "web_fetch", json.dumps({"url": site.put("/", "<h1>Hello")}))
    assert (done.returncode, done.stdout) == (0, "# Hello\n")


def test_a_slave_reads_a_page(gateway, site, model):
    model.play(calls("fetch", link=site.put("/", "<h1>Hello")), says("It greets."))
    assert gateway.delegate(slave_type="researcher").state == "done"
    assert model.offered(0) == ["web_fetch"]
    assert "# Hello" in model.last_message()


def test_no_built_in_slave_has_the_web_and_a_tool_for_private_text(gateway, model):
    gateway.configure(wiki={"dirs": [str(gateway.put("wiki/a.md", "# Private").parent)]})
    offered = {}
    for kind in "coder", "general", "math", "researcher":
        model.play(says("OK"))
        gateway.delegate(slave_type=kind)
        offered[kind] = model.offered(-1)
    assert offered.pop("researcher") == ["web_fetch"] and "wiki_lesen" in offered["general"]
    assert not any("web_fetch" in tools for tools in offered.values())


def search(gateway, query="anything"):
    return gateway.call("web_search", endpoint="web", query=query)


def test_search_is_listed_only_when_configured(gateway, other):
    def listed():
        return [
            tool["name"] for tool in gateway.rpc("tools/list", path="/mcp/web")["result"]["tools"]
        ]

    assert listed() == ["web_fetch"]
    gateway.stop()
    gateway.configure(web={"searxng_url": other.url})
    assert sorted(listed()) == ["web_fetch", "web_search"]


@pytest.mark.parametrize("ending", ["/sx", "/sx/", "/sx/search?q=<query>"])
def test_searxng(gateway, other, ending):
    gateway.configure(web={"searxng_url": other.url + ending})
    results = [
        {
            "url": "https://a.example/",
            "title": "A",
            "content": "one\n2. two",
            "publishedDate": None,
        },
        {"url": "magnet:?xt=1", "title": "No page"},
        None,
        {"url": "https://b.example/b", "title": "B", "publishedDate": "2024-05-01T10:00:00"},
    ]
    other.put("/sx/search", {"results": results})
    assert search(gateway, "größe &format=csv").text == (
        "1. A\n   https://a.example/\n   one 2. two\n2. B (2024-05-01)\n   https://b.example/b"
    )
    assert other.requests[0].query == {"format": ["json"], "q": ["größe &format=csv"]}
    search(gateway, "!!x or a!!b")
    assert other.requests[1].query["q"] == ['"!!x" or a!!b']


def test_searxng_in_trouble(gateway, other):
    gateway.configure(web={"searxng_url": f"http://me:hunter2@{other.host}"})
    silent = {"results": [], "unresponsive_engines": [["engine", "timeout"]]}
    for body, options, expected in [
        ("Forbidden", {"status": 403}, "search.formats"),
        ("", {"status": 429}, "server.limiter"),
        ("", {"status": 503}, "try later"),
        ("<html>", {}, "web.searxng_url"),
        (silent, {}, "timeout"),
        ("{", {"Content_Length": 100}, "cannot be asked"),
    ]:
        other.put("/search", body, **options)
        result = search(gateway)
        assert result.is_error and expected in result.text and "hunter2" not in result.text
    other.put("/search", {"results": []})
    assert search(gateway).text.startswith("no results")
    assert "empty" in search(gateway, " ").text
    assert "400 characters" in search(gateway, "ä" * 401).text


def test_brave(gateway, site, other):
    gateway.set_secrets(BRAVE=KEY)
    gateway.configure(web={"brave_url": site.url + "/search", "brave_key_secret": "BRAVE"})
    hit = {"url": "https://a.example/", "title": "Q&amp;A", "description": "it&#x27;s " * 100}
    site.put("/search", {"type": "search", "web": {"results": [hit] * 20}})
    text = search(gateway, "a b").text
    assert text.startswith("1. Q&A\n   https://a.example/\n   it's it's")
    assert text.count("…") == 8
    assert site.requests[0].headers["X-Subscription-Token"] == KEY
    assert site.requests[0].query["q"] == ["a b"]

    site.put("/search", {"type": "search"})
    assert search(gateway).text.startswith("no results")
    assert search(gateway, "a " * 50).text.startswith("no results")
    assert "50 words" in search(gateway, "a " * 51).text
    site.put("/search", {"error": {"detail": "quota spent"}}, status=429)
    assert "quota spent" in search(gateway).text
    site.put("/search", {"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, status=422)
    assert "geselle secret set BRAVE" in search(gateway).text
    site.redirect("/search", other.url)
    assert "redirect" in search(gateway).text
    assert not other.requests
