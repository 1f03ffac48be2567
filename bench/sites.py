"""Times the site tools on a real WordPress, of a usual size and ten times as large.

    make bench BENCH=sites ARGS="[ROUNDS]"

The usual site has 30 pages and 300 posts of 20 paragraphs. The page that is edited has 40, and the
upload has 500. The larger site has ten times the items, and that page and upload grow as much.

Each figure is the mean of the rounds, by default 10, after one that does not count. "Geselle" is
the gateway's processor time. "Round trip" is the time on the clock, over stdio, and nearly all of
it is WordPress under PHP's own web server. Over a network, add a connection for each request.
"""

import itertools
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

from bench.session import Session, session
from bench.wiki import make_words
from scripts.localsite import wordpress
from scripts.localsite.studio import paragraph

PAGES, POSTS, PARAGRAPHS = 30, 300, 20
dice = random.Random(1)
words = make_words()[:5000]

FILL = """
global $wpdb;
foreach (file('%s') as $number => $line) $wpdb->insert($wpdb->posts, [
    'post_type' => $number < %d ? 'page' : 'post', 'post_status' => 'publish', 'post_author' => 1,
    'post_title' => "Item $number", 'post_name' => "item-$number", 'post_date' => '2024-01-01',
    'post_content' => strtr($line, "\\t", "\\n")]);
"""

Cases = dict[str, Callable[[], object]]


def write_text(paragraphs: int) -> str:
    return "\n\n".join(paragraph(" ".join(dice.choices(words, k=25))) for _ in range(paragraphs))


def fill(site: wordpress.WordPress, scale: int) -> None:
    texts = (write_text(PARAGRAPHS) for _ in range((PAGES + POSTS) * scale))
    file = site.folder.parent / "texts"
    file.write_text("\n".join(text.replace("\n", "\t") for text in texts))
    site.php(FILL % (file, PAGES * scale))


def find(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    if not found:
        raise RuntimeError(f"'{pattern}' is not in: {text}")
    return found[1]


def make_cases(gateway: Session, folder: Path, scale: int) -> Cases:
    def call(tool: str, **arguments: object) -> str:
        return gateway.call(tool, **arguments)[0]

    content = write_text(2 * PARAGRAPHS * scale) + paragraph("Version 0.")
    last = call("site_create", type="page", title="Prices", content=content)
    page, versions, jobs = find(r"(page/\d+)", last), itertools.count(), []
    (folder / "plan.txt").write_text(write_text(500 * scale))

    def edit() -> None:
        nonlocal last
        number, revision = next(versions), find(r"revision: (\w+)", last)
        old, new = f"Version {number}.", f"Version {number + 1}."
        last = call("site_edit", item=page, old=old, new=new, revision=revision)
        jobs.append(find(r"job (\w+): done", last))

    return {
        "site_list": lambda: call("site_list"),
        "site_list with search": lambda: call("site_list", type="post", search=dice.choice(words)),
        "site_read": lambda: call("site_read", item=page),
        "site_edit": edit,
        "undo of that": lambda: call("job_control", job_id=jobs.pop(), action="undo"),
        "site_create": lambda: call(
            "site_create", type="post", title=dice.choice(words), content=content
        ),
        "site_upload": lambda: call("site_upload", path="plan.txt", alt=dice.choice(words)),
        "locate": lambda: call("locate", site="editor", question=" ".join(dice.sample(words, 2))),
    }


def processor_seconds(process: int) -> float:
    """Of all its threads, also those that have ended; the id is clock_getcpuclockid()'s."""
    return time.clock_gettime((~process << 3) | 2)


def count_requests(site: wordpress.WordPress) -> int:
    return (site.folder.parent / "php.log").read_text().count(" Accepted")


def measure(scale: int, rounds: int) -> None:
    with wordpress.serve() as site, tempfile.TemporaryDirectory() as scratch:
        fill(site, scale)
        (root := Path(scratch, "work")).mkdir()
        settings = {"sites": site.sites(["editor"]), "endpoints": {"default": {"sites": ["*"]}}}
        with (
            patch.dict("os.environ", site.secrets()),
            session(Path(scratch), "default", roots=[str(root)], **settings) as gateway,
        ):
            for label, case in make_cases(gateway, root, scale).items():
                case()
                requests, processor = count_requests(site), processor_seconds(gateway.gateway)
                started = time.perf_counter()
                for _ in range(rounds):
                    case()
                clock = (time.perf_counter() - started) * 1000 / rounds
                processor = (processor_seconds(gateway.gateway) - processor) * 1000 / rounds
                each = (count_requests(site) - requests) / rounds
                print(f"| {label} | {scale} | {each:.0f} | {processor:.1f} | {clock:.0f} |")


def main() -> None:
    print("| Call | Size | Requests | Geselle, ms | Round trip, ms |\n" + "| --- " * 5 + "|")
    for scale in 1, 10:
        measure(scale, int(sys.argv[1]) if sys.argv[1:] else 10)


if __name__ == "__main__":
    main()
