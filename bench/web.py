"""Times web_fetch against two Python converters, on pages served from loopback.

    make bench BENCH=web ARGS="[SAVED.html]..."

Without files it makes pages of three sizes. Each contender downloads and converts the whole page.
Geselle's time includes the MCP round trip over stdio; the peers run inside this process.
"""

import argparse
import random
import shutil
import statistics
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import markdownify
import trafilatura

from bench.session import session

SECTIONS = {"small": 3, "medium": 100, "large": 1500}

Fetcher = Callable[[str], str]


def make_page(sections: int) -> str:
    """A page of documentation, with the usual navigation around it."""
    dice = random.Random(sections)

    def words(count: int) -> str:
        return " ".join("".join(dice.choices("etaoinshrdlu", k=6)) for _ in range(count))

    def section(number: int) -> str:
        return (
            f"<section><h2 id='s{number}'>{words(3)}</h2>"
            f"<p>{words(50)} <a href='../page{number}.html'>{words(2)}</a> {words(30)}.</p>"
            f"<p>{words(20)} <code>{words(1)}</code> <em>{words(2)}</em> {words(30)}.</p>"
            f"<ul><li>{words(8)}</li><li>{words(8)}</li></ul>"
            f"<pre><span class='k'>{words(4)}</span>\n    {words(6)}</pre>"
            f"<table><tr><th>{words(1)}<th>{words(1)}<tr><td>{words(2)}<td>{words(5)}</table>"
            "</section>"
        )

    links = "".join(f"<li><a href='/{number}'>{words(2)}</a></li>" for number in range(20))
    return (
        f"<!doctype html><html><head><title>{words(4)}</title><script>{words(100)}</script></head>"
        f"<body><nav><ul>{links}</ul></nav><main><h1>{words(4)}</h1>"
        f"{''.join(map(section, range(sections)))}</main><footer>{words(20)}</footer></body></html>"
    )


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def download(url: str) -> bytes:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        return bytes(response.read())


def with_trafilatura(url: str) -> str:
    text = trafilatura.extract(
        download(url), url=url, output_format="markdown", include_links=True, fast=True
    )
    return str(text or "")


def with_markdownify(url: str) -> str:
    return str(markdownify.markdownify(download(url).decode(errors="replace"), bs4_options="lxml"))


def measure(fetch: Fetcher, url: str, seconds: float) -> tuple[float, int]:
    """The median time in milliseconds after a warm-up, and the size of the result."""
    size, end = len(fetch(url).encode()), time.perf_counter() + seconds
    times: list[float] = []
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        fetch(url)
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000, size


def compare(fetch: Fetcher, pages: list[Path], site: str, seconds: float) -> None:
    print("| Page | HTML | geselle | trafilatura | markdownify | Faster than the best peer |")
    print("| --- " * 6 + "|")
    for page in pages:
        results = [
            measure(contender, f"{site}/{page.name}", seconds)
            for contender in (fetch, with_trafilatura, with_markdownify)
        ]
        cells = " | ".join(f"{ms:.1f} ms, {size / 1000:.0f} kB" for ms, size in results)
        ratio = min(ms for ms, _ in results[1:]) / results[0][0]
        print(f"| {page.stem} | {page.stat().st_size / 1000:.0f} kB | {cells} | {ratio:.1f}x |")


def main() -> None:
    parser = argparse.ArgumentParser(description="Times web_fetch against Python converters.")
    parser.add_argument("files", nargs="*", type=Path, help="saved pages, in place of made ones")
    parser.add_argument("--seconds", type=float, default=1, help="for each page and contender")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="geselle-") as name:
        folder = Path(name)
        pages = [Path(shutil.copy(file, folder)) for file in options.files]
        for size, sections in {} if pages else SECTIONS.items():
            pages.append(folder / f"{size}.html")
            pages[-1].write_text(make_page(sections))
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=name))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        web = {"allow_hosts": [host], "max_bytes": 10**8}
        with session(folder, "web", web=web, limits={"output_bytes": 10**8}) as client:

            def fetch(url: str) -> str:
                return client.call("web_fetch", url=url)[0]

            compare(fetch, pages, f"http://{host}", options.seconds)


if __name__ == "__main__":
    main()
