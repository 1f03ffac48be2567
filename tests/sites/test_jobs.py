"""A slave's changes to a site are held, applied and undone like its files."""

import re
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.gateway import until
from support.model import calls, calls_all, says
from support.wordpress import item_of, paragraphs

HOURS = paragraphs("We open at nine.", "Tea is free.", "Mats are lent.")
CORRECTED = HOURS.replace("nine", "ten")


def edit(item, old="nine", new="ten"):
    return "site_edit", {"item": item, "old": old, "new": new}


def create(title):
    return "site_create", {"type": "page", "title": title, "content": HOURS}


WRITE = "write", {"path": "note", "content": "done\n"}


@pytest.fixture
def title():
    return uuid.uuid4().hex


@pytest.fixture
def work(gateway, master, model):
    """Runs a job whose slave, which has file tools too, makes these calls."""
    gateway.configure(slaves={"webmaster": {"tools": ["@sites", "write"]}})

    def run(*pairs, **options):
        model.play(calls_all(*pairs), then=says("OK"))
        return master.delegate(**options)

    return run


def test_files_and_items_are_held_applied_and_undone_together(gateway, master, person, work, title):
    page = person.make(HOURS)
    held = work(edit(page), create(title), WRITE, apply=False)
    assert "not applied, but held" in held.text and f"editor:{page} +1 -1" in held.text
    assert (person.content(page), person.find(title)) == (HOURS, [])
    diff = master.show(held.job, "diff")
    assert "+<p>We open at ten.</p>" in diff and f"+title: {title}" in diff and "+done" in diff
    applied = master.control(held.job, "apply")
    assert len(re.findall(r"editor:page/\d+ ", applied.text)) == 2
    assert (person.content(page), person.find(title)) == (CORRECTED, ["draft"])
    assert (gateway.root / "note").exists()
    gateway.stop()
    assert not master.control(held.job, "undo").is_error
    assert (person.content(page), person.find(title)) == (HOURS, ["trash"])
    assert not (gateway.root / "note").exists()


@pytest.mark.parametrize("action", ["apply", "undo"])
def test_a_slow_site_holds_up_no_other_job(gateway, master, model, person, work, plugin, action):
    page = person.make(HOURS)
    job = work(edit(page), apply=action == "undo").job
    reached, go = gateway.folder / "reached", gateway.folder / "go"
    plugin(
        f"add_action('pre_post_update', function () {{ touch('{reached}');"
        f" for ($i = 0; $i < 3000 && !file_exists('{go}'); $i++) usleep(10000); }});"
    )
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(master.control, job, action)
        until(reached.exists)
        model.play(says("hello"))
        assert gateway.delegate("say hello").state == "done"
        for other in "apply", "discard", "undo", "retry":
            assert "is being" in master.control(job, other).text
        assert "is being" in master.delegate(continue_job=job).text
        go.touch()
        assert not slow.result().is_error
    assert person.content(page) == (CORRECTED if action == "apply" else HOURS)


def test_a_slave_sees_and_edits_what_its_job_holds(master, model, person, title):
    def edit_the_new(request):
        item = re.search(r"page/new-\w+", request["messages"][-1]["content"])[0]
        return calls_all(edit(item), ("site_list", {"type": "page"}), ("site_read", {"item": item}))

    model.play(calls_all(create(title)), edit_the_new, says("OK"))
    done = master.delegate()
    assert re.search(rf"page/new-\w+ draft {title}", model.said())
    assert "at ten" in model.last_message() and person.content(item_of(done)) == CORRECTED
    model.play(calls_all(edit(item_of(done), "Tea", "Water")), says("OK"))
    assert master.delegate(continue_job=done.job).state == "done"
    assert person.find(title) == ["draft"] and "Water" in person.content(item_of(done))
    assert not master.control(done.job, "undo").is_error and person.find(title) == ["trash"]


def test_items_are_applied_discarded_and_undone_by_name(master, person, work):
    first, second = person.make(HOURS), person.make(HOURS)
    job = work(edit(first), edit(second), apply=False).job
    assert not master.control(job, "apply", text=f"editor:{first}").is_error
    assert not master.control(job, "discard", text=f"editor:{second}").is_error
    assert (person.content(first), person.content(second)) == (CORRECTED, HOURS)
    assert not master.control(job, "undo", text=f"editor:{first}").is_error
    assert person.content(first) == HOURS


def test_a_persons_edit_is_merged_or_stops_the_whole_change(gateway, master, person, work):
    page, other = person.make(HOURS), person.make(HOURS)
    job = work(edit(other), edit(page), WRITE, apply=False).job
    person.change(page, content=HOURS.replace("nine", "noon"))
    assert f"'editor:{page}' changed meanwhile" in master.control(job, "apply").text
    assert person.content(other) == HOURS and not (gateway.root / "note").exists()
    person.change(page, content=HOURS.replace("Mats", "Towels"))
    assert not master.control(job, "apply").is_error
    assert person.content(page) == CORRECTED.replace("Mats", "Towels")


def test_a_slaves_stale_edit_is_refused(master, model, person):
    page = person.make(HOURS)

    def after_a_persons_edit(_):
        person.change(page, content=HOURS.replace("Tea", "Coffee"))
        return calls_all(edit(page))

    model.play(calls("site_read", item=page), after_a_persons_edit, then=says("OK"))
    assert master.delegate().state == "failed (no_change)"
    assert "has changed since it was read" in model.said() and "nine" in person.content(page)


def test_a_refusal_halfway_takes_back_the_rest(gateway, master, person, plugin, work, title):
    first, second = person.make(HOURS), person.make(HOURS)
    plugin(
        f"add_filter('rest_pre_insert_page', fn ($post) => ($post->ID ?? 0) == {second[5:]}"
        " ? new WP_Error('locked', 'The page is locked.', ['status' => 423]) : $post);"
    )
    failed = work(edit(first), edit(second), WRITE)
    assert failed.state == "failed (not_applied)" and "The page is locked." in failed.text
    assert (person.content(first), person.content(second)) == (HOURS, HOURS)
    assert not (gateway.root / "note").exists()
    plugin("")
    assert not master.control(failed.job, "apply").is_error
    assert (person.content(first), person.content(second)) == (CORRECTED, CORRECTED)


def test_a_file_that_fails_takes_back_the_items(gateway, master, person, plugin, work):
    page = person.make(HOURS)
    plugin(f"add_action('save_post', fn () => file_put_contents('{gateway.root}/note', 'mine'));")
    assert work(edit(page), WRITE).state == "failed (conflict)"
    assert (person.content(page), (gateway.root / "note").read_text()) == (HOURS, "mine")


@pytest.mark.parametrize("kind", ["page", "post"])
def test_a_crash_before_a_reply_makes_nothing_twice(
    gateway, master, person, plugin, work, title, kind
):
    post, reached, go = person.make(HOURS, "post"), gateway.folder / "in", gateway.folder / "go"
    plugin(
        f"add_action('save_post_{kind}', function () {{ touch('{reached}');"
        f" for ($i = 0; $i < 6000 && !file_exists('{go}'); $i++) usleep(10000); }});"
        "add_filter('content_save_pre', fn ($text) => str_replace('ten.', 'ten!', $text));"
    )
    job = work(create(title), edit(post), WRITE, background=True).job
    until(reached.exists)
    gateway.kill()
    go.touch()
    assert master.call("job_result", job_id=job).state == "done"
    assert person.find(title) == ["draft"] and "ten!" in person.content(post)
    assert (gateway.root / "note").exists() and not master.control(job, "undo").is_error
    assert (person.find(title), person.content(post)) == (["trash"], HOURS)


@pytest.mark.parametrize("ending", ["http_response_code(500)", "wp_redirect('/')"])
def test_a_save_that_ends_badly_is_still_recorded(gateway, master, person, plugin, title, ending):
    page = person.make(HOURS)
    gateway.put("plan.txt", "Mondays at six\n")
    plugin(
        "foreach (['page', 'attachment'] as $type)"
        f' add_action("rest_after_insert_$type", function () {{ {ending}; exit; }});'
    )
    edited, made = master.edit(page, "nine", "ten"), master.ok(create(title)[0], **create(title)[1])
    uploaded = master.ok("site_upload", path="plan.txt")
    assert (person.content(page), person.find(title)) == (CORRECTED, ["draft"])
    for done in (edited, made, uploaded):
        assert "it was saved, although" in done.text
        assert not master.control(done.job, "undo").is_error
    assert (person.content(page), person.find(title)) == (HOURS, ["trash"])
    assert "has no media" in master.refused("site_read", item=item_of(uploaded))


def test_an_older_twin_is_not_taken_for_a_new_item(master, person, plugin, title):
    person.make(HOURS, title=title)
    plugin("add_filter('rest_pre_insert_page', function () { http_response_code(500); exit; });")
    assert "the server failed" in master.refused(create(title)[0], **create(title)[1])


@pytest.mark.parametrize("again", [True, False])
def test_what_a_site_keeps_when_it_goes_down_halfway_can_be_undone(
    gateway, master, person, plugin, work, title, again
):
    page, post, down = person.make(HOURS), person.make(HOURS, "post"), gateway.folder / "down"
    plugin(
        f"if (file_exists('{down}')) {{ http_response_code(502); exit; }}"
        f"add_action('save_post_post', function () {{ touch('{down}'); exit; }});"
    )
    failed = work(edit(page), create(title), edit(post), WRITE)
    assert failed.state == "failed (not_applied)" and "stays changed" in failed.text
    plugin("")
    assert not again or not master.control(failed.job, "apply").is_error
    assert (gateway.root / "note").exists() == again and person.find(title) == ["draft"]
    assert (person.content(page), person.content(post)) == (CORRECTED, CORRECTED)
    assert not master.control(failed.job, "undo").is_error
    assert (person.content(page), person.content(post)) == (HOURS, HOURS)
    assert person.find(title) == ["trash"]


def test_markup_that_a_person_adds_to_a_held_item_is_not_wiped(master, model, person, work):
    master.grant("author")
    post = person.make(HOURS, "post", author=person.send("users/me", role="author")["id"])
    job = work(edit(post), apply=False).job
    person.change(post, content=f"{HOURS}\n<script>book()</script>")
    assert "<script>" in master.control(job, "apply").text
    assert work(edit(post, "Tea", "Water")).state == "failed (no_change)"
    assert "would remove" in model.said() and "<script>" in person.content(post)


@pytest.mark.parametrize("answer", ["yes", "no"])
def test_published_content_takes_the_owners_yes(gateway, master, person, work, answer):
    page = person.make(HOURS, status="publish")
    job = work(edit(page), background=True).job
    question = f"question: edit editor:{page}, which is public?"
    until(lambda: question in master.call("job_result", job_id=job, wait_seconds=0).text)
    assert master.control(job, "confirm", text="yes").is_error
    assert "+<p>We open at ten.</p>" in gateway.cli("jobs", "show", job).stdout
    assert gateway.cli("jobs", "confirm", job, answer).stderr == ""
    master.call("job_result", job_id=job)
    assert person.content(page) == (CORRECTED if answer == "yes" else HOURS)


def test_an_upload_is_public_and_takes_the_same(gateway, master, work):
    gateway.put("plan.txt", "Mondays at six\n")
    job = work(("site_upload", {"path": "plan.txt"}), background=True).job
    until(lambda: "which is public?" in master.call("job_result", job_id=job, wait_seconds=0).text)
    gateway.cli("jobs", "confirm", job, "yes")
    assert item_of(master.call("job_result", job_id=job)).startswith("media/")


def test_a_grant_takes_the_place_of_that_but_never_publishes(master, model, person, work):
    master.grant("editor", live_sites=["editor"])
    live, draft = person.make(HOURS, status="publish"), person.make(HOURS)
    publishing = ("site_publish", {"item": draft}), edit(draft, "status: draft", "status: publish")
    assert work(edit(live), *publishing).state == "done"
    assert "site_publish" not in model.offered() and "site_edit" in model.offered()
    assert (person.content(live), person.status(draft)) == (CORRECTED, "draft")


def test_a_draft_that_is_published_meanwhile_is_left_alone(master, model, person):
    page, published = person.make(HOURS), threading.Event()
    model.play(calls_all(edit(page)), says("OK").after(published))
    job = master.delegate(background=True).job
    until(lambda: len(model.requests) == 2)
    person.change(page, status="publish")
    published.set()
    assert master.call("job_result", job_id=job).state == "failed (conflict)"
    assert person.content(page) == HOURS


def test_edit_shows_an_item_and_bounds_the_job(master, model, person, work, title):
    page, other = person.make(HOURS), person.make(HOURS)
    assert work(edit(other), create(title), edit(page), edit=[f"editor:{page}"]).state == "done"
    assert "We open at nine." in model.said(0)
    assert model.said().count("may not be changed in this job") == 2
    assert (person.content(page), person.content(other), person.find(title)) == (
        CORRECTED,
        HOURS,
        [],
    )


def test_a_later_step_builds_on_what_an_earlier_one_holds(master, person, work):
    page = person.make(HOURS)
    first = work(edit(page), apply=False)
    second = work(edit(page, "ten", "eleven"), after=first.job, apply=False)
    assert person.content(page) == HOURS and not master.control(second.job, "apply").is_error
    assert person.content(page) == HOURS.replace("nine", "eleven")


def test_a_check_runs_beside_a_held_item(gateway, person, work):
    page = person.make(HOURS)
    assert work(edit(page), WRITE, check="test $(ls) = note").state == "done"
    assert person.content(page) == CORRECTED and [f.name for f in gateway.root.iterdir()] == [
        "note"
    ]


def test_a_site_needs_no_root(gateway, master, person, work):
    gateway.configure(roots=[])
    page = person.make(HOURS)
    assert work(edit(page), edit=[f"editor:{page}"]).state == "done"
    assert master.edit(page, "ten", "nine").state == "done" and person.content(page) == HOURS


def test_without_a_grant_a_slave_has_no_site(master):
    master.grant()
    assert "none of the tools of 'webmaster'" in master.delegate().text


def test_a_slave_with_one_site_may_misname_it_but_not_name_another(model, person, work):
    page = person.make(HOURS)
    name, arguments = edit(page)
    work((name, arguments | {"site": "author"}), (name, arguments | {"site": "www.site.invalid"}))
    assert model.said().count("unknown site") == 1 and person.content(page) == CORRECTED


@pytest.mark.parametrize("guess", [("Our hours", "ten"), ("Tee is free.", "Tea is free.")])
def test_a_slave_that_guesses_is_shown_what_there_is(master, model, person, title, guess):
    page = person.make(HOURS, title=title)
    guesses = edit(title[:20]), edit("page/99999"), edit(page, *guess), edit(page, "Our times")
    model.play(*map(calls_all, (*guesses, edit(page))), says("OK"))
    assert master.delegate().state == "done" and person.content(page) == CORRECTED
    by_title, by_number, unread, read = (
        request["messages"][-1]["content"] for request in model.requests[1:5]
    )
    assert by_title.endswith(f"lines:\n{page} draft {title}") and f"\n{page} draft" in by_number
    assert HOURS in unread and "Mats are lent" not in read


def test_a_slave_may_name_an_item_by_its_line_or_by_a_title_of_its_own(model, person, work, title):
    page = person.make(HOURS, title=title)
    twins = [person.make(HOURS, kind, title=f"{title} 2") for kind in ("page", "post")]
    work(edit(title.upper()), edit(f"{page} draft {title}", "Tea", "Water"), edit(f"{title} 2"))
    assert person.content(page) == CORRECTED.replace("Tea", "Water")
    assert all(person.content(twin) == HOURS and twin in model.said() for twin in twins)


@pytest.mark.parametrize(
    "mention", ["{page}", "editor:{page}", "'Anna's {title}'", "„Anna's {title}“"]
)
def test_an_item_that_the_task_mentions_is_shown_at_once(master, model, person, title, mention):
    page = person.make(HOURS, title=f"Anna's {title}")
    model.play(then=says("OK"))
    master.delegate(
        task=f"Don't say 24/7 on {mention.format(page=page, title=title)}, but 'daily'."
    )
    assert f"editor:{page}:" in model.said(0) and model.said(0).count("```") == 2
    assert "We open at nine." in model.said(0)
