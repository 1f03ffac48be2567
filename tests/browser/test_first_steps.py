"""What Overview tells a new owner to do."""

from playwright.sync_api import expect

from support.dashboard import Visitor
from support.model import says


def steps(page, state):
    return page.locator(f".first-steps li:has([aria-label='{state}']) h3")


def test_each_step_is_ticked_off_as_it_is_done(gateway, model, page, visit):
    model.stop()
    gateway.configure(roots=[])
    visit()
    expect(steps(page, "to do")).to_contain_text(["model server", "folder", "client"])
    expect(page.locator(".first-steps")).to_contain_text("geselle token login")
    page.get_by_role("link", name="set the server's address").click()
    expect(page.get_by_role("button", name="Add model server")).to_be_visible()
    page.go_back()

    model.start()
    gateway.configure(roots=[str(gateway.root)])
    expect(steps(page, "done")).to_contain_text(["model server", "folder"])
    expect(page.locator(".first-steps")).to_contain_text("geselle connect")

    model.play(then=says("Done."))
    owner = Visitor(gateway)
    assert owner.call("delegate_to_slave", "default", task="from the page")[0] == 200
    assert gateway.cli("call", "ls").returncode == 0
    assert owner.get("start") == {"has_client": False}
    gateway.delegate()
    expect(page.locator(".first-steps")).to_have_count(0)


def test_a_step_that_is_not_needed_can_be_skipped(gateway, page, visit):
    gateway.configure(roots=[]).ok("rechnen", ausdruck="1+1")
    visit()
    expect(steps(page, "to do")).to_have_text(["Choose a folder to work in"])
    page.get_by_role("button", name="Skip", exact=True).click()
    expect(page.locator(".first-steps")).to_have_count(0)
    with page.expect_response("**/api/start"):
        page.reload()
    expect(page.locator(".backend")).to_contain_text("scripted")
    expect(page.locator(".first-steps")).to_have_count(0)
