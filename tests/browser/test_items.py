"""A job with `each`."""

import threading

from playwright.sync_api import expect

from support.code import fenced
from support.model import says


def test_the_files_show_with_a_progress_bar_and_the_time_left(gateway, model, page, visit):
    for name in "abc":
        gateway.put(f"{name}.py", "x = 1\n")
    go, right = threading.Event(), says(fenced("x = 2"))
    model.play(right.after(1), says("No.").after(go), right)
    job = gateway.delegate(each=["*.py"], background=True).job
    visit(f"jobs/{job}")
    expect(page.get_by_role("heading", name="1 of 3 files, about")).to_be_visible()
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "1")
    visit()
    row = page.locator(".job-row")
    expect(row).to_contain_text("running 1 of 3 files, about")
    expect(row.get_by_role("progressbar")).to_have_attribute("max", "3")
    row.click()
    expect(page.locator(".item .badge")).to_have_text(["running", "done", "waiting"])
    go.set()
    expect(page.get_by_role("progressbar")).to_have_count(0)
    expect(page.locator(".way").first).to_contain_text("Runs the files again that are not done")
    page.locator("a.item", has_text="failed").click()
    expect(page.get_by_role("link", name=job)).to_be_visible()
    expect(page.get_by_role("button", name="Retry")).to_have_count(0)
