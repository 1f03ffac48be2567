"""Overview's figures and errors."""

import threading
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from support.clock import Clock
from support.dashboard import show
from support.gateway import until
from support.model import Stream, delta, usage


def costs(read, written):
    return Stream([delta(content="fine"), delta("stop"), usage(read, written)])


def card(page, title):
    return page.locator("section.card", has=page.get_by_role("heading", name=title, exact=True))


def test_the_overview_counts_tokens_and_errors_as_they_come(gateway, model, page, visit):
    visit()
    expect(page.locator(".backend")).to_contain_text("scripted")
    gateway.refused("cat", path="missing.txt")
    model.play(costs(1200, 34))
    gateway.delegate()
    expect(page.locator(".ledger")).to_contain_text("Written34Read1,200")
    expect(page.get_by_role("img", name="Local 1,234")).to_be_visible()
    expect(card(page, "Recent errors")).to_contain_text("cat")


def test_a_job_that_ends_thrice_is_one_job_with_the_same_tokens(gateway, model, page, visit):
    broken_off = Stream([delta(content="one "), delta(content="two ")], done=False)
    model.play(broken_off, then=costs(100, 10))
    job = gateway.delegate(check="false", attempts=1).job
    gateway.control(job, "retry")
    assert gateway.call("job_result", job_id=job).is_error
    assert gateway.delegate("again", continue_job=job).is_error
    written = 10 * (len(model.requests) - 1) + 2
    visit()
    expect(card(page, "Token ledger")).to_contain_text("0 done · 1 failed · 0 cancelled")
    expect(page.locator(".ledger")).to_contain_text(f"Written{written}Read")
    expect(page.locator(".job-row")).to_contain_text(f"{written} tokens")

    gateway.delegate("once more", continue_job=job, check="true")
    expect(card(page, "Token ledger")).to_contain_text("1 done · 0 failed · 0 cancelled")


def test_cancelling_and_looking_are_no_errors(gateway, model, page, visit):
    model.play(costs(1, 1).after(threading.Event()), then=costs(1, 1))
    cancelled = gateway.delegate(background=True).job
    until(lambda: model.requests)
    gateway.control(cancelled, "cancel")
    failed = gateway.delegate("fail", check="false", attempts=1).job
    assert gateway.peek(cancelled).is_error and gateway.peek(failed).is_error
    visit(f"jobs/{failed}")
    visit()
    expect(card(page, "Recent errors").locator(".item")).to_contain_text([failed])
    expect(card(page, "Recent errors").locator(".item")).to_have_count(1)
    expect(page.get_by_role("img", name="Failed 0")).to_be_visible()


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Asia/Kathmandu"])
def test_days_are_those_of_the_viewers_calendar(gateway, model, browser, zone):
    clock, place = Clock(gateway), ZoneInfo(zone)
    first = datetime.now(place).replace(hour=0, minute=0, second=0) + timedelta(days=2)
    last = first + timedelta(days=3)
    margin = timedelta(minutes=5)
    for moment, tokens in [(first - margin, 1), (first + margin, 20), (last + margin, 300)]:
        clock.advance(seconds=int(moment.timestamp() - time.time()) - clock.shift)
        model.play(costs(0, tokens))
        gateway.delegate(f"write {tokens}")

    with browser.new_context(timezone_id=zone, locale="en-US") as context:
        page = context.new_page()
        page.clock.set_fixed_time(last + timedelta(hours=13))
        for days in 7, 30:
            show(page, gateway, f"?days={days}")
            tips = card(page, "Tokens").locator(".tip")
            expect(tips).to_have_count(days)
            dates = [first + timedelta(days=day) for day in range(-2, 4)]
            for date, tokens, tip in zip(
                dates, [0, 1, 20, 0, 0, 300], tips.all_text_contents()[-6:], strict=True
            ):
                assert tip.startswith(f"{date:%b} {date.day}Local{tokens}Masters")
            expect(card(page, "Token ledger")).to_contain_text("3 done")
        page.get_by_role("link", name="24 hours").click()
        expect(card(page, "Token ledger")).to_contain_text("1 done")
        expect(tips.nth(10)).to_contain_text("Local300")


def test_the_table_of_tools_fits_a_phone(gateway, model, page, visit):
    model.play(costs(1, 1))
    gateway.delegate()
    page.set_viewport_size({"width": 360, "height": 740})
    visit()
    expect(page.get_by_role("cell", name="delegate_to_slave")).to_be_visible()
    assert page.locator(".tool-figures").evaluate("card => card.scrollWidth <= card.clientWidth")
