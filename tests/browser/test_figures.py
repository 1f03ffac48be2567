"""The speed, the cache and the time left, from streams that llama-server really sent."""

import re
import threading
import time

from playwright.sync_api import expect

from support.gateway import PROJECT
from support.model import Stream

PAUSE = 0.6  # within the reply, since a shorter one is not timed
TYPICAL_TOKENS = 400


def recorded(name):
    """Its events. The first three carry no token, and the first two say how far reading is."""
    text = (PROJECT / "tests/data/recorded" / name).read_text()
    return [f"{event}\n\n" for event in text.split("\n\n") if event.strip()]


def test_the_figures_of_recorded_rounds(gateway, model, page, visit):
    call, answer = recorded("chat-call.sse"), recorded("chat-answer.sse")
    read, finish = threading.Event(), threading.Event()
    model.play(
        Stream([*call[:-3], PAUSE, *call[-3:]], done=False),
        Stream([answer[0], read, *answer[1:4], finish, *answer[4:]], done=False),
    )
    gateway.put("notes.txt", "a note\n")
    visit()
    writes = page.locator(".backend dt:text-is('Writes') + dd")
    expect(writes).to_have_text("not measured")
    began = time.monotonic()
    gateway.delegate("Read notes.txt.", wait_seconds=0)

    # 6 of the second prompt's 22 tokens are in the cache.
    row = page.locator(".job-row")
    expect(row).to_contain_text("round 2, reading the prompt, 27%")
    figures = re.search(r"([\d.]+) tokens/s, about (?:(\d+)m)?(\d+)s left", row.text_content())
    rate, left = float(figures[1]), 60 * int(figures[2] or 0) + int(figures[3])
    # The first round wrote 31 tokens, in no less than half a second.
    assert 31 / (time.monotonic() - began) <= rate + 0.05 <= 31 / 0.5 + 0.1
    slowest, fastest = rate - 0.05, rate + 0.05
    assert (TYPICAL_TOKENS - 31) / fastest - 1 <= left <= (TYPICAL_TOKENS - 31) / slowest + 1
    read.set()
    expect(row).to_contain_text("round 2, writing")
    finish.set()

    expect(page.locator(".ledger")).to_contain_text("Written34Read175From the cache6")
    expect(writes).to_have_text(f"{figures[1]} tokens/s")
