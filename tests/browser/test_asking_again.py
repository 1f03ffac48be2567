"""A job that asks before it acts goes on asking."""

from playwright.sync_api import expect

from support.dashboard import answer_dialog, press
from support.model import says


def decline(page):
    press(page, "Decline")
    answer_dialog(page, "Decline")


def test_a_corrected_job_asks_again(gateway, model, page, visit, log_in):
    model.play(then=says("I have looked."))
    log_in()
    visit("new?endpoint=terminal")
    page.get_by_label("Task").fill("Mend it")
    page.get_by_label("Check").fill("echo it ran")
    page.get_by_label("Ask me before").check()
    press(page, "Start job")
    decline(page)
    # The check is also run after the model's work.
    expect(page.get_by_role("main")).to_contain_text("I have looked.")
    decline(page)
    press(page, "Correct")
    answer_dialog(page, "Send", "Try again")
    expect(page.get_by_role("button", name="Approve")).to_be_visible()
    expect(page.get_by_role("main")).to_contain_text("echo it ran")
