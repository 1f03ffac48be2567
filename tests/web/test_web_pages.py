"""What web_fetch makes of a page: Markdown, main content, character sets."""

import codecs
import shutil
import tempfile
from pathlib import Path

import pytest

from support.gateway import Gateway
from support.site import Site

SECRET = "_tr*ck&y_" + "phrase"
PROSE = "Words of the article. " * 12 + "End."


@pytest.fixture(scope="module")
def show():
    """Serves a page and returns the tool's text, with SITE for the server's address."""
    folder = Path(tempfile.mkdtemp(prefix="geselle-")).resolve()
    with Site() as site:
        gateway = Gateway(folder, site.url).configure(web={"allow_hosts": [site.host]})
        gateway.set_secrets(PHRASE=SECRET)

        def show(body, kind="text/html"):
            url = site.put("/docs/page", body, kind)
            return gateway.call("web_fetch", endpoint="web", url=url).text.replace(site.url, "SITE")

        try:
            yield show
            gateway.stop()
        finally:
            shutil.rmtree(folder, ignore_errors=True)


MARKUP = {
    "<title>T</title><p>a\n  b&nbsp;c&shy;d<p>e<br>f<br><br>g": "# T\n\na b cd\n\ne\nf\n\ng",
    "<title>T</title><h1>H <a href='#h'>¶</a></h1><h3>a<br>b</h3><h2> </h2>": "# H\n\n### a b",
    "a<b> b </b><i></i><em>c</em> <del>d</del> 10<sup>2</sup>": "a **b** *c* ~~d~~ 10^2",
    "<b><p>a<p>b</p></b>": "a\n\nb",
    "<ul><li>a<ol start=9><li>b<li>c<br>d</ol><li><li><p>e<li>f</ul>g": (
        "- a\n  9. b\n  10. c\n      d\n- e\n- f\n\ng"
    ),
    "a<blockquote><p>b<ul><li>c</ul></blockquote>d": "a\n\n> b\n>\n> - c\n\nd",
    "<pre><code class='language-c'>if (a &lt; b)\n\n\t*p;\n```\n</code><button>Copy</pre>": (
        "````c\nif (a < b)\n\n\t*p;\n```\n````"
    ),
    "<ol><li><pre>a\n b</pre></ol>": "1. ```\n   a\n    b\n   ```",
    "<code>a_*b</code>, <code>`c`</code>": "`a_*b`, `` `c` ``",
    "<a href=x>a</a> <a href='/b c?d=(e)'>[b]</a> <a href='//h.example/)'><code>c</code></a>": (
        r"[a](SITE/docs/x) [\[b\]](SITE/b%20c?d=(e)) [`c`](http://h.example/%29)"
    ),
    "<base href='https://h.example/a/'><a href=../b>b</a>": "[b](https://h.example/b)",
    "<a href='javascript:go()'>a</a> <a href=#b>b</a> <a name=c>c</a><a href=d></a>": "a b c",
    "<a href=/c><h2>Card</h2><p>text</p></a>": "[Card text](SITE/c)",
    "<img src=a alt=A><img src=b> <img alt=C> <a href=d><img src=e alt=E></a>": (
        "![A](SITE/docs/a) C [E](SITE/docs/d)"
    ),
    "<table><caption>C<tr><th>h<tr><td rowspan=2>a|b<td><p>c<p>d<td><code>|</code>"
    "<tr><td>e<tr><td colspan=2>f<td>g</table>": (
        "C\n\n| h | | |\n|-|-|-|\n| a\\|b | c d | `\\|` |\n| | e |\n| f | | g |"
    ),
    "<table><tr><td><h1>Layout</h1><table><tr><td>a<td>b</table></table>": "# Layout\n\na b",
    "<math><semantics><mi>x</mi><annotation encoding='application/x-tex'>x^2</math>": "`x^2`",
    "<frameset><frame src=left></frameset>": "[frame](SITE/docs/left)",
}

TEXT_STAYS_TEXT = {
    "# a<p>- b<p>1. c<p>&gt; d<p>```<p>---": (
        "\\# a\n\n\\- b\n\n1\\. c\n\n\\> d\n\n\\`\\`\\`\n\n\\---"
    ),
    "[a]<span>(b)</span> [c]: d &lt;b&gt; &amp;lt; *e* _f_": (
        r"[a]\(b) [c]\: d \<b> \&lt; \*e\* \_f\_"
    ),
    "-5 a_b 2 * 3 &lt; 7 R&amp;D C:\\dir 1.5": r"-5 a_b 2 * 3 < 7 R&D C:\dir 1.5",
    "look!<a href=/a>a</a>": r"look\![a](SITE/a)",
    "a\x1b[2J&#27;[2Jb": "a[2J[2Jb",
}

CONTENT = {
    f"<div>Site name</div><main><nav>Contents</nav>{PROSE}</main><div>Legal</div>": PROSE,
    f"<div>Site name</div><article>{PROSE}</article><article>Teaser</article>": PROSE,
    f"<article>{PROSE}</article><article>{PROSE}</article>": f"{PROSE}\n\n{PROSE}",
    f"<header><a href=/>Home</a></header><div class='left sidebar'><a href=a>A</a></div>{PROSE}"
    "<div id=cookie-banner>We use them</div><footer>Legal</footer>": PROSE,
    f"<div class=has-sidebar>{PROSE}</div><aside>A note</aside>": f"{PROSE}\n\nA note",
    f"<main>Loading</main><p>{PROSE}": f"Loading\n\n{PROSE}",
    f"<nav><main>{PROSE}</main>": PROSE,
    f"<div id=app></div><noscript>{PROSE}</noscript>": PROSE,
    f"<main></main><div hidden id=S:0>{PROSE}</div>": PROSE,
    "<ul class=toc><li><a href=/a>Only links</a></ul>": "- [Only links](SITE/a)",
    "a<script>b</script><style>c</style><p hidden>d<p style='display: none'>e</p><!--f-->"
    "<template>g</template><svg><text>h</svg><div hidden role=tabpanel>i</div>": "a\ni",
    "<title>App</title><script src=app.js></script>": (
        "[the page has no text; it may need JavaScript to show any]"
    ),
}


@pytest.mark.parametrize(
    "cases", [MARKUP, TEXT_STAYS_TEXT, CONTENT], ids=["markup", "text", "main"]
)
def test_markdown(show, cases):
    assert {html: show(html) for html in cases} == cases


@pytest.mark.parametrize(
    ("text", "encoding", "header", "before"),
    [
        ("Grüße €", "utf-8", "", b""),
        ("Grüße €", "cp1252", '; Charset="ISO-8859-1"', b"<meta charset=utf-8>"),
        ("Grüße €", "utf-8", "; charset=latin1", codecs.BOM_UTF8),
        ("Grüße €", "utf-16-le", "", codecs.BOM_UTF16_LE),
        ("Grüße €", "utf-16-be", "", codecs.BOM_UTF16_BE),
        ("Grüße €", "utf-8", "", b"<meta charset=utf-16>"),
        ("Grüße €", "cp1252", "", b"<meta id='a' lang=de charset = 'latin1'>"),
        ("Grüße €", "utf-8", "", b"<!-- <meta charset=koi8-r> --><meta content='charset=koi8-r'>"),
        ("Grüße €", "iso-8859-15", "; charset=none", b"<?xml encoding='iso-8859-15'?>"),
        (
            "Привет",
            "cp1251",
            "",
            b"<META content='a; charset=windows-1251' HTTP-EQUIV=content-type>",
        ),
        ("日本語①", "cp932", "", b"<!--" + b" " * 2000 + b"--><meta charset='Shift_JIS'>"),
        ("中文镕", "gbk", "; charset=gb2312", b""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_character_sets(show, text, encoding, header, before):
    assert show(before + f"<p>{text}\r\n".encode(encoding), "text/html" + header) == text


def test_a_stray_byte_does_not_cost_the_page(show):
    assert show(b"a\x9db \xe4", "text/html; charset=latin1") == r"a\9Db ä"
    assert show(b"a\xffb \xc3", "text/plain") == r"a\FFb "


def test_text_and_json_pass_through(show):
    exact = '{"n": 123456789012345678901234567890,\n "html": "<b>*ä*</b>"}'
    assert show(exact, "application/json") == exact
    assert show("\ufeff<b>a</b>\r\n\tb\r\n", "text/plain") == "<b>a</b>\n\tb\n"
    assert show("<svg/>", "image/svg+xml") == "<svg/>"
    assert show("a *b*", None) == "a *b*"
    assert show("\n<!DOCTYPE html><b>a</b>", None) == "**a**"


def test_binary_data_is_refused(show):
    assert "binary data (application/pdf)" in show("%PDF-1.4", "application/pdf")
    assert "binary data" in show(b"\x7fELF\x00\x01", "application/octet-stream")
    assert show("notes", "application/octet-stream") == "notes"


def test_a_secret_is_masked_before_it_is_escaped(show):
    written = SECRET.replace("&", "&amp;")
    text = show(f"a {written} <code>{written}</code> <a href='/?{written}'>b</a>")
    assert text.count("[masked:PHRASE]") == 3, text


def test_html_that_would_stall_or_abort_the_parser(show):
    assert "nested" in show("<div>" * 200_000)
    assert "more than 1000 levels" in show("<span>" * 1001 + "deep")
    assert show("<span>" * 990 + "deep") == "deep"
    # Some releases of gumbo fail an assertion on this.
    outcome = show("<table><math><select><mi><select></table><table><svg><desc><![CDATA[a]]>b")
    assert "misnested" in outcome or outcome == "ab"
    assert show("still there") == "still there"
