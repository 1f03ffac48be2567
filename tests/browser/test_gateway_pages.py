"""Usage, sessions and tools."""

from playwright.sync_api import expect

from support.model import Stream, delta, usage


def test_the_overview_counts_tokens_and_errors_as_they_come(gateway, model, page, visit):
    visit()
    expect(page.locator(".backend")).to_contain_text("scripted")
    gateway.refused("cat", path="missing.txt")
    model.play(Stream([delta(content="fine"), delta("stop"), usage(1200, 34)]))
    gateway.delegate()
    expect(page.locator(".ledger")).to_contain_text("Written34Read1,200")
    expect(page.get_by_role("img", name="Local 1,234")).to_be_visible()
    expect(page.locator("section", has_text="Recent errors")).to_contain_text("cat")


def test_messages_show_their_three_states(gateway, page, visit):
    def team(tool, **arguments):
        return gateway.ok(tool, endpoint="team", **arguments)

    visit("sessions")
    session = team("session_open", name="ws-garden").split()[1]
    page.get_by_role("combobox").select_option(session)
    page.get_by_role("textbox", name="Message").fill("water the roses")
    page.get_by_role("button", name="Send").click()
    state = page.locator(".message").first.locator("[aria-current=step]")
    expect(state).to_have_text("received")
    assert "water the roses" in team("message_inbox", session=session)
    expect(state).to_have_text("delivered")
    team("message_done", session=session, message_id=1)
    expect(state).to_have_text("done")

    team("message_send", session=session, to="owner", text="which ones?")
    expect(state).to_have_text("delivered")
    page.get_by_role("button", name="Mark done").click()
    expect(state).to_have_text("done")


def test_a_broken_module_and_a_failed_upstream_say_why(gateway, page, visit):
    gateway.configure(upstreams={"notes": {"command": ["/bin/false"]}})
    visit("tools")
    expect(page.locator(".item", has_text="/bin/false").locator(".badge")).to_have_text("failed")
    folder = gateway.config_file.with_name("modules")
    folder.mkdir(exist_ok=True)
    (folder / "half.json").write_text('{"tools": ')
    expect(page.locator(".item", has_text="half.json")).to_contain_text("broken")
    page.get_by_role("link", name="delegate").click()
    expect(page.locator(".tool")).to_have_count(3)
