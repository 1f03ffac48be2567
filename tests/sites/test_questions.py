"""`locate` and `delegate_reading` on a site."""

import pytest

from support.model import says
from support.wordpress import Person, paragraphs

FEE = "A cancellation within one day costs twelve euros."
QUESTION = "What does a cancellation cost?"


@pytest.fixture(scope="module")
def terms(wordpress):
    person = Person(wordpress)
    person.make(paragraphs("Parking is behind the bakery."), "post", status="publish")
    return person.make(paragraphs("Welcome.", FEE), title="Terms")


def test_locate_finds_the_item_and_its_line(master, person, terms):
    found = master.ok("locate", question=QUESTION, site="editor").text
    assert found.split("\n")[0] == f"{terms}:9: <p>{FEE}</p>"
    assert master.ok("site_read", item=terms).text.split("\n")[8] == f"<p>{FEE}</p>"
    assert terms not in master.ok("locate", question=QUESTION, site="editor", path="post").text
    fresh = person.make(paragraphs("The sauna is closed."))
    assert master.ok("locate", question="sauna", site="editor").text.startswith(f"{fresh}:5:")


def test_a_role_finds_only_what_it_may_edit(master, terms):
    master.grant("author")
    assert "twelve" not in master.ok("locate", question=QUESTION, site="author").text
    assert "unknown site" in master.refused("locate", question=QUESTION, site="editor")
    assert "unknown site" in master.refused("delegate_reading", question=QUESTION, site="editor")


@pytest.mark.parametrize(
    ("tool", "more"), [("delegate_reading", {}), ("locate", {"mode": "llm-only"})]
)
def test_a_models_quotations_are_checked(master, model, terms, tool, more):
    model.play(then=says(f"Twelve euros.\n> {FEE}\n> Cancelling is always free."))
    answer = master.ok(tool, question=QUESTION, site="editor", **more).text
    assert f"{terms}:9 > " in answer and "always free" not in answer and "warning:" in answer


def test_a_reading_takes_single_items(master, model, terms):
    model.play(says("Twelve euros."))
    master.ok("delegate_reading", question=QUESTION, site="editor", files=[terms])
    assert FEE in model.said() and "bakery" not in model.said()
    missing = master.refused("delegate_reading", question="?", site="editor", files=["page/99999"])
    assert "has no page/99999" in missing
