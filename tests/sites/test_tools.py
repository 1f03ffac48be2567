"""What a master does with the site tools, on a real WordPress."""

import base64
import re

import pytest

from scripts.localmodel.server import direct
from support.gateway import until
from support.remote import bearer, make_token
from support.telegram import CHAT, TOKEN, Bot
from support.wordpress import item_of, paragraphs

HOURS = paragraphs("We open at nine.", "Tea is free.", "Grüße aus Köln 🧘")
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
IFRAME = '<iframe src="https://example.org/map"></iframe>'


def test_the_tools_are_listed_only_where_a_site_is_granted(gateway, master):
    gateway.configure(endpoints={"bare": {"tools": ["*"]}})

    def listed(endpoint):
        tools = gateway.rpc("tools/list", path=f"/mcp/{endpoint}")["result"]["tools"]
        return [tool["name"] for tool in tools if tool["name"].startswith("site_")]

    assert len(listed("default")) == 6 and listed("bare") == []
    assert "choose from: editor" in master.refused("site_list", site="administrator")
    assert "choose from: editor" in master.refused("site_read", item="administrator:page/2")
    assert "a token" in gateway.refused("site_list")
    assert "Sample Page" in master.ok("site_list", search="Sample").text


def test_a_job_on_a_site_is_steered_only_by_who_has_that_site(gateway, master, person):
    gateway.configure(endpoints={"other": {"tools": ["*"], "sites": ["author"]}})
    page = person.make(HOURS)
    job = master.edit(page, "nine", "ten").job
    headers = bearer(make_token(gateway, "other", "--endpoint=other"))
    gateway.refused("job_control", endpoint="other", headers=headers, job_id=job, action="undo")
    assert "ten" in person.content(page)


@pytest.mark.parametrize(
    ("role", "drafts", "publishes", "makes_pages", "uploads"),
    [
        ("administrator", True, True, True, True),
        ("editor", True, True, True, True),
        ("author", True, True, False, True),
        ("contributor", True, False, False, False),
        ("subscriber", False, False, False, False),
    ],
)
def test_wordpress_decides_what_a_role_may_do(
    gateway, master, person, role, drafts, publishes, makes_pages, uploads
):
    master.grant(role)
    gateway.put("dot.png", PIXEL)

    def expect(allowed, result):
        assert result.is_error != allowed, result.text
        assert allowed or f"(role: {role}) may not" in result.text
        return result

    post = expect(drafts, master.call("site_create", type="post", title="News", content=HOURS))
    expect(makes_pages, master.call("site_create", type="page", title="News", content=HOURS))
    expect(makes_pages, master.call("site_read", item=person.make(HOURS)))
    expect(uploads, master.call("site_upload", path="dot.png"))
    expect(drafts, master.call("site_list"))
    if drafts:
        assert person.status(item_of(post)) == "draft"
        expect(True, master.edit(item_of(post), "nine", "ten"))
        expect(publishes, master.call("site_publish", item=item_of(post)))
        assert person.status(item_of(post)) == ("publish" if publishes else "draft")


def test_an_edit_of_a_first_version_is_shown_and_undone(master, person):
    page = person.make(HOURS, status="publish")
    assert person.send(f"{person.route(page)}/revisions") == []
    edit = master.edit(page, "nine", r"ten \o/")
    assert f"changed in WordPress: editor:{page} +1 -1" in edit.text and "warning" not in edit.text
    assert person.content(page) == HOURS.replace("nine", r"ten \o/")
    assert edit.text.endswith(f"revision: {master.revision(page)}")
    assert "-<p>We open at nine.</p>\n+<p>We open at ten" in master.show(edit.job, "diff")
    assert "undone" in master.control(edit.job, "undo").text
    assert (person.content(page), person.status(page)) == (HOURS, "publish")


def test_a_stale_edit_is_refused(master, person):
    page = person.make(HOURS)
    revision = master.revision(page)
    person.change(page, content=HOURS.replace("Tea", "Coffee"))
    stale = master.refused("site_edit", item=page, old="nine", new="ten", revision=revision)
    assert "has changed since it was read" in stale
    assert "has changed" in master.refused("site_publish", item=page, revision=revision)
    assert "has changed" in master.refused("site_edit", item=page, old="a", new="b", revision="")
    assert (person.content(page), person.status(page)) == (HOURS.replace("Tea", "Coffee"), "draft")


def test_an_undo_keeps_later_work_or_refuses(master, person):
    page = person.make(HOURS)
    job = master.edit(page, "nine", "ten").job
    person.change(page, content=HOURS.replace("nine", "noon"))
    assert "cannot be merged" in master.control(job, "undo").text
    assert "noon" in person.content(page)
    later = HOURS.replace("Köln", "Bonn")
    person.change(page, content=later.replace("nine", "ten"), title="Times")
    assert not master.control(job, "undo").is_error
    assert (person.content(page), person.get(page)["title"]["raw"]) == (later, "Times")


def test_a_title_is_edited_and_a_status_is_not(master, person):
    page = person.make(HOURS, title="Öffnungszeiten")
    assert not master.edit(page, "Öffnungszeiten", "Zeiten & Preise").is_error
    for old, new in [("draft", "publish"), ("Preise", "x\nstatus: publish"), ("title: ", "")]:
        assert "would change the status" in master.edit(page, old, new).text
    assert person.get(page)["title"]["raw"] == "Zeiten & Preise"
    assert (person.content(page), person.status(page)) == (HOURS, "draft")


def test_old_must_match_once(master, person):
    page = person.make(HOURS)
    assert "occurs 3 times" in master.edit(page, "<p>", "<p> ").text
    missing = master.edit(page, "We open at nien.", "x").text
    assert "not in the item" in missing and "We open at nine." in missing
    assert "nothing to replace" in master.edit(page, "", "x").text
    assert person.content(page) == HOURS
    empty = person.make("")
    assert not master.edit(empty, "", HOURS).is_error and person.content(empty) == HOURS


def test_line_ends_of_the_classic_editor_stay(master, person):
    page = person.make("One\r\n\r\nTwo\r\n\tThree\r\n\r\nFour\r\n")
    assert not master.edit(page, "One\n\nTwo", "One\n\nZwei\nDrei").is_error
    assert person.content(page) == "One\r\n\r\nZwei\r\nDrei\r\n\tThree\r\n\r\nFour\r\n"


def test_blocks_stay_balanced(master, person):
    page = person.make(HOURS)
    for new, fault in [
        ("nine.</p><!-- /wp:paragraph -->", "closes no block"),
        ("nine.</p><!-- wp:group -->", "while wp:group is open"),
        ('nine.</p><!-- wp:spacer {"height":} /-->', "malformed"),
        ("nine.</p><!--wp:spacer /-->", "malformed"),
    ]:
        assert fault in master.edit(page, "nine.</p>", new).text
    unclosed = master.refused("site_create", type="page", title="x", content="<!-- wp:list -->")
    assert "never closed" in unclosed and person.content(page) == HOURS
    fine = 'nine.</p><!-- note --><!-- wp:my/gap {"a":{"b":"}"}} /-->'
    assert not master.edit(page, "nine.</p>", fine).is_error
    assert not master.edit(person.make("<!-- wp:list -->one"), "one", "two").is_error


def test_what_wordpress_strips_is_reported(master, person):
    master.grant("author")
    made = master.ok("site_create", type="post", title="Map", content=f"<p>Here:</p>\n{IFRAME}")
    assert re.search(r"warning: .*stored nothing in place of .*<iframe", made.text)
    edit = master.edit(item_of(made), "<p>", '<p onclick="go()">')
    assert "unchanged" in edit.text and "in place of" in edit.text and "onclick" in edit.text
    assert not master.control(made.job, "undo").is_error


@pytest.fixture
def authors_post(master, person):
    """Makes a post of the author's, on which an administrator has worked."""
    master.grant("author", "editor")
    author = person.send("users/me", role="author")["id"]
    return lambda content=HOURS, **more: person.make(content, "post", author=author, **more)


@pytest.mark.parametrize(
    ("field", "markup", "lost"),
    [
        ("content", f"{HOURS}\n{IFRAME}", "<iframe src"),
        ("content", f'<p onclick="go()">Book</p>{HOURS}', "onclick="),
        ("content", f'<p style="color:red;transform:scale(2)">Book</p>{HOURS}', "transform"),
        ("content", f'{HOURS}<a href="whatsapp://send">Chat</a>', "whatsapp"),
        ("excerpt", IFRAME, "<iframe src"),
        ("title", "Hours<br>and more", "<br>"),
    ],
)
def test_an_author_wipes_no_markup_that_is_there(master, person, authors_post, field, markup, lost):
    post = authors_post(**{field: markup})
    refusal = master.edit(post, "nine", "ten", site="author").text
    assert f"(role: author) may not save {post}" in refusal and lost in refusal
    assert lost in master.refused("site_publish", item=f"author:{post}")
    assert not master.edit(post, "nine", "ten", site="editor").is_error
    assert person.get(post)[field]["raw"] == markup.replace("nine", "ten")


def test_markup_that_wordpress_only_tidies_is_no_obstacle(master, person, authors_post):
    tidied = (
        '<!-- wp:image {"alt":"Gr\\u00fc\\u00dfe \\u0026 mehr"} -->'
        "<img src='a.png?b&c' style=\"color:red;\"/><!-- /wp:image -->R&D &#39; 1 < 2"
    )
    post = authors_post(HOURS + tidied, title="<em>Hours</em> & more")
    assert not master.edit(post, "nine", "ten", site="author").is_error
    assert "ten" in person.content(post)
    assert "'site' is missing" in master.refused("site_read", item=post)


def test_an_undo_wipes_no_markup_that_was_added_since(master, person, authors_post):
    post = authors_post()
    job = master.edit(post, "nine", "ten", site="author").job
    person.change(post, content=f"{person.content(post)}\n{IFRAME}")
    assert "<iframe" in master.control(job, "undo").text and IFRAME in person.content(post)


def test_a_site_that_filters_its_editors_too(master, person, plugin):
    page, plain = person.make(f"{HOURS}\n{IFRAME}"), person.make(HOURS)
    filtering = "define('DISALLOW_UNFILTERED_HTML', true);"
    plugin(filtering)
    assert "<iframe" in master.edit(page, "nine", "ten").text and IFRAME in person.content(page)
    plugin(filtering + "add_action('init', fn () => unregister_block_type('core/search'), 99);")
    assert "did not say what it would remove" in master.edit(plain, "nine", "ten").text


def test_content_that_is_not_shown_is_not_overwritten(master, person, plugin):
    page, cut = person.make(HOURS), person.make("nine\0 and more")
    assert "whole content" in master.edit(cut, "nine", "ten").text
    plugin(
        "add_filter('rest_prepare_page', function ($r) { unset($r->data['content']); return $r; });"
    )
    assert "whole content" in master.edit(page, "", "New").text
    plugin("")
    assert (person.content(page), person.content(cut)) == (HOURS, "nine\0 and more")


def test_a_contributor_finds_its_draft_among_many_of_others(master, wordpress):
    master.grant("contributor")
    post = item_of(master.ok("site_create", type="post", title="Mine", content=HOURS))
    wordpress.php(
        "foreach (range(1, 31) as $n)"
        " wp_insert_post(['post_title' => 'Theirs', 'post_author' => 1]);"
    )
    assert master.ok("site_list", type="post").text.startswith(f"{post} draft Mine")


def test_publishing_is_a_release_and_can_be_undone(gateway, master, person, wordpress):
    bot = Bot()
    gateway.set_secrets(BOT=TOKEN, **wordpress.secrets())
    gateway.configure(telegram={"token_secret": "BOT", "chat_id": CHAT, "url": bot.url})
    try:
        made = master.ok("site_create", type="page", title="Retreat", content=HOURS)
        page = item_of(made)
        job = master.ok("site_publish", item=page).job
        assert f'release: editor:{page} "Retreat"' in master.show(job, "journal")
        assert until(lambda: bot.texts)[0].startswith(f"job {job}: released editor:{page}")
        assert "cannot be merged" in master.control(made.job, "undo").text
        assert not master.control(job, "undo").is_error and person.status(page) == "draft"
        assert not master.control(made.job, "undo").is_error and person.status(page) == "trash"
        assert f"has no {page}" in master.refused("site_read", item=page)
    finally:
        gateway.stop()
        bot.close()


@pytest.mark.parametrize("data", [b"a\r\n\r\n", b"\xef\xbb\xbfGr\xfc\xdfe", b"\n\tfile: x\n"])
def test_an_upload_keeps_its_bytes(gateway, master, person, data):
    gateway.put("plan.txt", data)
    medium = item_of(master.ok("site_upload", path="plan.txt"))
    assert direct.open(person.get(medium)["source_url"]).read() == data


def test_a_medium_is_uploaded_edited_and_taken_back(gateway, master, person):
    gateway.put('Grüße; "1".png', PIXEL)
    upload = master.ok("site_upload", path='Grüße; "1".png', alt="A dot & more")
    medium = item_of(upload)
    link = person.get(medium)["source_url"]
    assert direct.open(link).read() == PIXEL and link in master.ok("site_read", item=medium).text
    edit = master.edit(medium, "A dot", "One dot")
    assert person.get(medium)["alt_text"] == "One dot & more"
    assert medium in master.ok("site_list", type="media").text
    for job in (edit.job, upload.job):
        assert not master.control(job, "undo").is_error
    assert medium not in master.ok("site_list", type="media").text


def test_only_what_the_cage_allows_is_uploaded(gateway, master, wordpress):
    (outside := gateway.folder / "outside.png").write_bytes(PIXEL)
    gateway.put("notes.txt", f"it is {wordpress.passwords['author']}")
    gateway.put("run.php", "<?php echo 1;")
    gateway.put("empty.png", "")
    assert "within" in master.refused("site_upload", path=str(outside))
    assert "holds a secret" in master.refused("site_upload", path="notes.txt")
    refusal = master.refused("site_upload", path="run.php")
    assert "file type" in refusal and "may have been saved" not in refusal
    assert "is empty" in master.refused("site_upload", path="empty.png")


def test_secrets_are_masked_kept_and_never_sent(master, person, wordpress):
    secret = wordpress.passwords["author"]
    page = person.make(paragraphs(f"key {secret}", "nine"))
    assert "key [masked:WP_AUTHOR]" in master.ok("site_read", item=page).text
    assert "holds a secret" in master.edit(page, "nine", secret).text
    assert "holds a secret" in master.refused("site_create", type="page", title=secret, content="")
    assert not master.edit(page, "nine", "ten").is_error
    assert person.content(page) == paragraphs(f"key {secret}", "ten")


def test_custom_types_and_long_lists(master, person, plugin, wordpress):
    plugin(
        "add_action('init', fn () => register_post_type('course', ['public' => true,"
        " 'show_in_rest' => true, 'rest_base' => 'classes', 'rest_namespace' => 'studio/v1']));"
    )
    wordpress.php(
        "foreach (range(1, 34) as $n)"
        " wp_insert_post(['post_type' => 'course', 'post_title' => \"Yoga $n\"]);"
    )
    course = item_of(master.ok("site_create", type="course", title="Yin & Yang", content=HOURS))
    assert not master.edit(course, "nine", "ten").is_error
    first = master.ok("site_list", type="course").text.split("\n")
    assert first[0] == f"{course} draft Yin & Yang" and len(first) == 31
    assert first[-1] == "[35 in all; more with type=course page=2]"
    assert len(master.ok("site_list", type="course", page=2).text.split("\n")) == 5
    assert "past the end" in master.refused("site_list", type="course", page=3)
    assert master.ok("site_list", search="Yin & Yang").text == first[0]
    assert master.ok("site_list").text.count("course/") == 10
    assert "did you mean 'course'" in master.refused("site_list", type="corse")


def test_a_long_page_is_read_in_parts(gateway, master, person):
    gateway.configure(limits={"output_bytes": 2000})
    content = paragraphs(*(f"Größe {n} " * 20 for n in range(30)))
    page, offset, parts = person.make(content), 0, []
    while offset is not None:
        text = master.ok("site_read", item=page, offset=offset).text
        assert len(text.encode()) <= 2000
        more = re.search(r"\n\[bytes .* offset=(\d+)\]", text)
        parts.append(text[: more.start()] if more else text[: text.rindex("[revision")])
        offset = int(more[1]) if more else None
    assert len(parts) > 3 and "".join(parts) == f"title: Hours\nstatus: draft\n\n{content}\n"
    assert "past the end" in master.refused("site_read", item=page, offset=10**6)


@pytest.mark.parametrize("item", ["13", "page/", "page/0", "page/2/../../users/1", "page/2&x=1"])
def test_a_name_of_another_form_is_refused(master, item):
    assert "write it like page/13" in master.refused("site_read", item=item)


def test_the_owner_allows_a_masters_edit_where_the_endpoint_says_so(gateway, master, person):
    master.grant("editor", approve=True)
    page = person.make(HOURS)
    asked = master.edit(page, "nine", "ten")
    assert f"question: change editor:{page}" in asked.text and person.content(page) == HOURS
    person.change(page, content=HOURS.replace("Tea", "Coffee"))
    gateway.cli("jobs", "confirm", asked.job, "yes")
    assert master.call("job_result", job_id=asked.job).state == "failed (conflict)"
    again = master.edit(page, "nine", "ten")
    gateway.cli("jobs", "confirm", again.job, "yes")
    assert master.call("job_result", job_id=again.job).state == "done"
    assert person.content(page) == HOURS.replace("Tea", "Coffee").replace("nine", "ten")
