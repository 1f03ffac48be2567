"""Usage, sessions, tools and settings."""

import json

from playwright.sync_api import expect

from support.model import Stream, delta, usage


def setting(page, key):
    return page.locator(f"form:has([id='{key}'])")


def save(page, key, text):
    setting(page, key).get_by_role("textbox").fill(text)
    page.keyboard.press("Enter")


def stored(gateway):
    return json.loads(gateway.config_file.read_text())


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


def test_a_setting_is_validated_saved_and_reset(gateway, page, visit):
    key = "limits.max_tokens"
    visit("settings?section=limits")
    expect(setting(page, key).locator(".badge")).to_have_text("default")
    save(page, key, "plenty")
    expect(setting(page, key).get_by_role("alert")).to_contain_text(key)
    save(page, key, "4000")
    expect(setting(page, key).locator(".badge")).to_have_text("central")
    assert stored(gateway)["limits"]["max_tokens"] == 4000
    setting(page, key).get_by_role("button", name="Reset").click()
    setting(page, key).get_by_role("button", name="Save").click()
    expect(setting(page, key).get_by_role("textbox")).to_have_value("8192")


def test_a_prompt_keeps_its_lines_and_two_rows_are_saved_in_turn(gateway, page, visit, log_in):
    gateway.configure(slaves={"coder": {"system_prompt": "Be brief.\nBe exact."}})
    log_in()
    visit("settings?section=slaves")
    prompt, top_p = (setting(page, f"slaves.coder.{key}") for key in ("system_prompt", "top_p"))
    prompt.get_by_role("textbox").press("Control+End")
    page.keyboard.type(" Work.")
    save(page, "slaves.coder.top_p", "0.5")
    expect(top_p.locator(".badge")).to_have_text("central")
    prompt.get_by_role("button", name="Save").click()
    expect(page.locator(".toast")).to_contain_text("system_prompt")
    assert stored(gateway)["slaves"]["coder"]["system_prompt"] == "Be brief.\nBe exact. Work."


def test_an_edit_does_not_silently_replace_anothers(gateway, page, visit):
    key = "limits.max_tokens"
    visit("settings?words=max_tokens")
    setting(page, key).get_by_role("textbox").fill("4000")
    gateway.configure(limits={"max_tokens": 5000})
    expect(setting(page, key).locator(".badge")).to_have_text("central")
    setting(page, key).get_by_role("button", name="Save").click()
    expect(setting(page, key).get_by_role("alert")).to_contain_text("now 5000")
    assert stored(gateway)["limits"]["max_tokens"] == 5000
    setting(page, key).get_by_role("button", name="Save").click()
    expect(page.locator(".toast")).to_have_text(f"Saved {key}")
    assert stored(gateway)["limits"]["max_tokens"] == 4000


def test_a_choice_is_a_drop_down_and_a_project_has_its_own_file(gateway, page, visit):
    key = "slaves.coder.model"
    gateway.configure(slaves={"coder": {"model": ["small", "large"]}})
    project = gateway.config_file.with_name("projects") / "garden.json"
    project.parent.mkdir()
    project.write_text("{}")
    visit(f"settings?words={key}")
    setting(page, key).get_by_role("combobox").select_option("large")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".toast")).to_be_visible()
    assert stored(gateway)["slaves"]["coder"]["model"] == ["large", "small"]

    page.get_by_label("Project", exact=True).select_option("garden")
    expect(page.get_by_role("button", name="Reset")).to_have_count(0)
    setting(page, key).get_by_role("combobox").select_option(label="Other…")
    save(page, key, "own")
    expect(setting(page, key).locator(".badge")).to_have_text("project")
    assert "own" in project.read_text() and "own" not in gateway.config_file.read_text()


def test_locked_settings_open_with_a_log_in(gateway, page, visit, log_in):
    visit("settings")
    expect(setting(page, "read_roots").get_by_role("textbox")).to_be_disabled()
    log_in()
    visit("settings")
    save(page, "read_roots", '["/usr/include"]')
    expect(page.locator(".toast")).to_be_visible()
    assert stored(gateway)["read_roots"] == ["/usr/include"]
    gateway.config_file.write_text('{"limitz": {}}')
    expect(page.get_by_role("alert")).to_contain_text("limitz")
