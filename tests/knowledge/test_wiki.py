"""The wiki tools over folders of Markdown as Obsidian and Quartz users keep them."""

import re
import shutil
import sqlite3
import subprocess
import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from support.gateway import until
from support.model import calls, says


class Wiki:
    def __init__(self, gateway):
        self.gateway, self.folder = gateway, gateway.folder / "wiki"
        self.folder.mkdir()
        gateway.configure(wiki={"dirs": [str(self.folder)]})

    def put(self, path, text):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def search(self, query):
        return self.gateway.ok("wiki_suche", query=query)

    def found(self, query):
        return re.findall(r"^(\S.*?\.md)", self.search(query), re.MULTILINE)

    def read(self, article, **options):
        return self.gateway.ok("wiki_lesen", article=article, **options)

    def path_of(self, article):
        return re.match(r"article: (.*?\.md)", self.read(article))[1]

    def backlinks(self, article):
        return re.search(r"^backlinks: (.*)", self.read(article), re.MULTILINE)[1].split(", ")


@pytest.fixture
def wiki(gateway):
    return Wiki(gateway)


def test_without_a_wiki_the_tools_are_not_listed(gateway):
    def listed():
        return [tool["name"] for tool in gateway.rpc("tools/list")["result"]["tools"]]

    assert "wiki_suche" not in listed()
    gateway.stop()
    Wiki(gateway)
    assert "wiki_suche" in listed()
    assert not (gateway.state / "indexes").exists()


def test_search_ranks_names_over_headings_over_text_and_shows_snippets(wiki):
    wiki.put("Notes.md", "Much else. " * 40 + "Then the backup runs at night. " + "More. " * 40)
    wiki.put("Backup.md", "---\ntags: [ops]\n---\n# Backup\n\nWe use restic.\n")
    wiki.put("Server.md", "Intro.\n\n## Backup\n\nSee elsewhere.\n")
    wiki.put("Other.md", "Nothing here.\n")
    assert wiki.found("backup") == ["Backup.md", "Server.md", "Notes.md"]
    text = wiki.search("backup zeppelin")
    assert "\n  We use restic." in text
    assert re.search(r"\n  ….*the backup runs at night.*…", text)
    assert "none has 'zeppelin'" in text
    assert wiki.search("zeppelin").startswith("no article matches")


def test_search_matches_spellings_forms_and_parts(wiki):
    wiki.put("a.md", "Die Übersicht der Straße.")
    wiki.put("b.md", "Herr Mueller wartet den Datenbankserver.")
    wiki.put("c.md", unicodedata.normalize("NFD", "Das Café öffnet."))
    wiki.put("d.md", "Sicherung der Festplatte; parsing libraries. 東京都に住む")
    expected = {
        "a.md": ["uebersicht", "ÜBERSICHT", "Übersichten", "strasse"],
        "b.md": ["Müller", "muller", "server", "Datenbank", "bank"],
        "c.md": ["cafe", "öffnet", "oeffnet"],
        "d.md": ["Festplattensicherung", "parse", "library", "京都"],
    }
    for path, queries in expected.items():
        for query in queries:
            assert wiki.found(query) == [path], query


def test_a_query_is_never_syntax(wiki):
    wiki.put("a.md", "near the body")
    for query in ['"near', "NEAR(a b)", "body:x", "near*", "-near", "near AND NOT", "^body'; --"]:
        assert wiki.found(query) == ["a.md"], query
    assert wiki.found("near " + "x" * 5000 + " ü" * 5000) == ["a.md"]
    assert "no words" in wiki.gateway.refused("wiki_suche", query='"*"')


def test_an_article_is_found_by_any_of_its_names(wiki):
    wiki.put("it/nas-setup.md", "---\ntitle: Das Bücherregal\naliases: [Storage]\n---\n")
    wiki.put(unicodedata.normalize("NFD", "Größe.md"), "# Maße\n## Höhe\nhoch\n## Breite\nbreit")
    wiki.put("linux/index.md", "")
    wiki.put("C.md", "")
    wiki.put("C#.md", "")
    names = ["nas-setup", "NAS Setup.md", "it/nas-setup.md", "das buecherregal", "STORAGE"]
    for name in [*names, "[[Storage|label]]", str(wiki.folder / "it/nas-setup.md")]:
        assert wiki.path_of(name) == "it/nas-setup.md", name
    assert "hoch" in wiki.read("GRÖSSE") and "hoch" in wiki.read("maße")
    assert wiki.read("[[Größe#Höhe]]").endswith("\n## Höhe\nhoch\n")
    assert [wiki.path_of(name) for name in ("linux", "c", "c#")] == [
        "linux/index.md",
        "C.md",
        "C#.md",
    ]


def test_a_miss_suggests_and_an_ambiguous_name_lists(wiki):
    wiki.put("a/Setup.md", "first")
    wiki.put("b/Setup.md", "second, with kubernetes")
    refused = wiki.gateway.refused
    assert "did you mean: a/Setup.md, b/Setup.md" in refused("wiki_lesen", article="Setpu x")
    assert "did you mean: b/Setup.md" in refused("wiki_lesen", article="kubernetes")
    assert "wiki_suche" in refused("wiki_lesen", article="zzz")
    assert "one of: a/Setup.md, b/Setup.md" in refused("wiki_lesen", article="setup")
    assert wiki.read("b/setup").endswith("kubernetes")


def test_front_matter_as_people_type_it(wiki):
    forms = [
        "---\ntitle: T{n}: one\naliases: [x, 'A{n}, b']\n---\n",
        '\ufeff---\r\ntitle: "T{n}: one"\r\naliases:\r\n  - x\r\n  - A{n}, b\r\n---\r\n',
        "\n--- \nTitle : 'T{n}: one' # why\nalias: x, \"A{n}, b\"\n...\n",
        '---\ntitle: >-\n  T{n}:\n  one\naliases:\n- "A{n}, b"\nother: 1\n---',
        '+++\ntitle = "T{n}: one"\naliases = [\n  "x",\n  "A{n}, b",\n]\n+++\n',
    ]
    for n, form in enumerate(forms):
        wiki.put(f"f{n}.md", form.format(n=n))
    for n in range(len(forms)):
        assert wiki.read(f"a{n}, b").startswith(f"article: f{n}.md (T{n}: one)\n")


def test_backlinks_follow_every_kind_of_link_but_not_code(wiki):
    wiki.put("docs/My Page.md", "---\naliases: [Seite]\n---\n[[My Page]]")
    links = [
        "[[my page]]",
        "[[My Page|label]]",
        "[[docs/My Page#Heading]]",
        "![[My Page.md]]",
        "|a|\n|-|\n|[[My Page\\|label]]|",
        "[x](docs/My%20Page.md#top)",
        "[x][1]\n\n[1]: <./docs/My Page.md>",
        '---\nup: "[[Seite]]"\n---\n',
        "- a\n\t- b\n\t\t- [[My Page]]",
    ]
    others = [
        "`[[My Page]]`",
        "```\n[[My Page]]\n```",
        "[[My Page 2]] [[other/My Page]] My Page",
        "[x](https://example.org/My%20Page.md)",
    ]
    for n, text in enumerate(links + others):
        wiki.put(f"{n}.md", text)
    assert wiki.backlinks("My Page") == [f"{n}.md" for n in range(len(links))]


def test_a_link_to_a_shared_name_means_the_one_beside_it(wiki):
    for path in ["Setup.md", "a/Setup.md", "b/Setup.md"]:
        wiki.put(path, "")
    wiki.put("a/near.md", "[[Setup]]")
    wiki.put("a/over.md", "[x](../b/Setup.md)")
    wiki.put("c/far.md", "[[Setup]]")
    assert wiki.backlinks("a/Setup") == ["a/near.md"]
    assert wiki.backlinks("b/Setup") == ["a/over.md"]
    assert wiki.backlinks("Setup") == ["c/far.md"]
    assert "also so called: a/Setup.md, b/Setup.md" in wiki.read("Setup")


LONG = "Opening.\n" + "".join(
    f"## Part {n}\n```\n# no heading\n```\n### Detail\n" + f"Line of part {n}.\n" * lines
    for n, lines in [(1, 10), (2, 8000), (3, 10)]
)


def test_a_master_gets_an_article_whole_or_by_section(wiki):
    wiki.put("Long.md", LONG)
    assert wiki.read("long").endswith("\n\n" + LONG)
    assert wiki.read("long", section="## part 3").endswith("\n\n" + LONG[LONG.index("## Part 3") :])
    refusal = wiki.gateway.refused("wiki_lesen", article="long", section="no heading")
    assert refusal.endswith("Part 1, Detail, Part 2, Part 3")


def test_a_slave_without_room_gets_the_outline_then_sections_and_pages(wiki, model):
    def follow(pattern):
        def reply(request):
            section = re.findall(pattern, request["messages"][-1]["content"])[0]
            return calls("wiki_lesen", article="Long", section=section)

        return reply

    wiki.put("Long.md", LONG)
    wiki.put("Short.md", "A line.\n" * 1500)
    model.play(
        calls("wiki_lesen", article="Long"),
        follow(r'Detail \(\d{6} bytes, section "(.*)"'),
        follow(r'goes on in section "(.*)"'),
        calls("wiki_lesen", article="Long", section="Part 3"),
        says("Read it."),
        calls("wiki_lesen", article="Short"),
        says("Read it."),
    )
    for task in ["read the long one", "read the short one"]:
        assert wiki.gateway.delegate(task, slave_type="general").state == "done"
    outline, first, second, section = (model.last_message(n) for n in range(1, 5))
    assert "## Part 2 (" in outline and "Line of" not in outline
    assert "### Detail\nLine of part 2." in first
    assert "\n\nLine of part 2.\n" in second and "[cut" not in first + second
    assert section.count("Line of part 3.") == 10
    assert model.last_message().count("A line.") == 1500


def test_every_change_shows_in_the_next_call(wiki):
    (wiki.folder / "empty").mkdir()
    file = wiki.put("a.md", "alpha")
    for word in ["alpha", "gamma", "delta", "omega"]:
        file.write_text(word)
        assert wiki.found(word) == ["a.md"]
    assert wiki.found("alpha") == []
    wiki.put("draft.tmp", "sigma").replace(file)
    assert wiki.found("sigma") == ["a.md"]
    file.rename(wiki.folder / "empty/b.md")
    assert wiki.found("sigma") == ["empty/b.md"]
    (wiki.folder / "empty").rename(wiki.folder / "moved")
    wiki.put("moved/deep/er/c.md", "kappa [[b]]")
    assert wiki.backlinks("moved/b") == ["moved/deep/er/c.md"]
    (wiki.folder / "moved/b.md").unlink()
    assert wiki.found("sigma kappa") == ["moved/deep/er/c.md"]
    shutil.rmtree(wiki.folder)
    assert "'wiki.dirs'" in wiki.gateway.refused("wiki_suche", query="kappa")
    wiki.put("new.md", "kappa")
    assert wiki.found("kappa") == ["new.md"]


def test_a_change_shows_though_its_event_was_lost(wiki):
    queue = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if queue > 100_000:
        pytest.skip("the event queue is too long to overflow quickly")
    noise = [wiki.put(name, "") for name in (".a", ".b")]
    assert wiki.found("alpha") == []
    for n in range(queue + 2):
        noise[n % 2].chmod(0o600)
    wiki.put("a.md", "alpha")
    assert wiki.found("alpha") == ["a.md"]


def test_a_change_shows_though_the_watches_ran_out(wiki):
    limit = 'echo 2 > /proc/sys/user/max_inotify_watches && exec "$@"'
    wrapper = ["unshare", "--map-root-user", "sh", "-c", limit, "sh"]
    if subprocess.run([*wrapper, "true"], capture_output=True).returncode:
        pytest.skip("no user namespace in which to lower the limit")
    wiki.put("a/b/c/d.md", "alpha")
    wiki.gateway.start(wrapper=wrapper)
    assert wiki.found("alpha") == ["a/b/c/d.md"]
    wiki.put("a/b/c/d.md", "gamma")
    assert wiki.found("gamma") == ["a/b/c/d.md"]


def test_the_index_outlives_the_gateway_and_a_damaged_one_is_rebuilt(wiki):
    for n in range(50):
        last = wiki.put(f"{n}.md", f"common word{n}x")
    # The index does not trust the times of a file that has only just changed.
    until(lambda: time.time() > last.stat().st_ctime + 0.1)
    assert wiki.found("word7x") == ["7.md"]
    wiki.gateway.stop()
    wiki.put("7.md", "changed meanwhile")
    assert wiki.found("meanwhile") == ["7.md"] and "7.md" not in wiki.found("word7x")
    wiki.gateway.stop()
    [index] = (wiki.gateway.state / "indexes").iterdir()
    with closing(sqlite3.connect(index)) as stored:
        assert stored.execute("SELECT max(id), count(*) FROM files").fetchone() == (51, 50)
    for start in [0, 4096, 3 * 4096]:
        wiki.gateway.stop()
        sound = index.read_bytes()
        index.write_bytes(sound[:start] + b"\xff" * (len(sound) - start))
        assert wiki.found("word8x") == ["8.md"]


def test_only_articles_are_served_and_never_secrets(wiki):
    secret = "hunter" + "zwoelf"
    outside = wiki.gateway.folder / "outside.md"
    outside.write_text("marker")
    (wiki.folder / "link.md").symlink_to(outside)
    for path in [".obsidian/a.md", ".trash/a.md", "node_modules/x/a.md", "a.txt", "shown.md"]:
        wiki.put(path, f"marker {secret}")
    wiki.put(".gitignore", "*")
    assert wiki.found("marker") == wiki.found(secret) == ["shown.md"]
    for name in ["link", "../outside.md", str(outside), ".trash/a.md"]:
        assert "no article" in wiki.gateway.refused("wiki_lesen", article=name)
    wiki.gateway.stop()
    wiki.gateway.set_secrets(PASSWORD=secret)
    assert wiki.found(secret) == []
    assert wiki.read("shown").endswith("marker [masked:PASSWORD]")
    for index in (wiki.gateway.state / "indexes").iterdir():
        assert secret.encode() not in index.read_bytes()


def test_other_encodings_read_alike(wiki):
    for encoding in ["utf-16", "latin-1"]:
        wiki.put(f"{encoding}.md", "Größe zählt".encode(encoding))
        assert wiki.read(encoding).endswith("\nGröße zählt")
    assert wiki.found("zaehlt") == ["latin-1.md", "utf-16.md"]
    wiki.put("blob.md", b"a\0b")
    assert "is binary" in wiki.gateway.refused("wiki_lesen", article="blob")


def test_several_folders_and_one_that_is_missing(wiki):
    wiki.put("work/Plan.md", "alpha [[Haus]]")
    wiki.put("home/Haus.md", "alpha")
    wiki.put("neither/Else.md", "alpha")
    folders = [str(wiki.folder / name) for name in ("work", "home", "gone")]
    wiki.gateway.configure(wiki={"dirs": folders})
    assert sorted(wiki.found("alpha")) == ["home/Haus.md", "work/Plan.md"]
    assert wiki.backlinks("haus") == ["work/Plan.md"]
    assert "cannot read the wiki folder" in wiki.search("alpha")


def test_the_overview_lists_a_small_wiki_and_sums_up_a_large_one(wiki):
    wiki.put("a.md", "---\ntitle: First\ntags: ops, linux\n---\n#ops/db `#code` #1")
    wiki.put("sub/Hub.md", "#Ops")
    head, *rest = wiki.gateway.ok("wiki_uebersicht").splitlines()
    assert head.startswith("2 articles in ")
    assert rest == ["tags: ops (2), linux (1), ops/db (1)", "a.md (First)", "sub/Hub.md"]
    for n in range(300):
        wiki.put(f"many/an article with quite a long name {n}.md", "[[hub]]")
    text = wiki.gateway.ok("wiki_uebersicht")
    assert "folders: many (300)" in text and "most linked: sub/Hub.md\n" in text
    assert len(text) < 2000


def test_calls_at_once_each_see_their_own_edit(wiki):
    def edit_and_search(n):
        wiki.put(f"{n}.md", f"word{n}x")
        return wiki.found(f"word{n}x")

    wiki.gateway.start()
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(edit_and_search, range(24))) == [[f"{n}.md"] for n in range(24)]
