"""Tools, modules and upstreams."""

import json

from playwright.sync_api import expect

from support.dashboard import press


def modules(gateway):
    (folder := gateway.config_file.with_name("modules")).mkdir(exist_ok=True)
    return folder


def test_a_broken_module_and_a_failed_upstream_say_why(gateway, page, visit):
    gateway.configure(upstreams={"notes": {"command": ["/bin/false"]}})
    visit("tools")
    expect(page.locator(".item", has_text="/bin/false").locator(".badge")).to_have_text("failed")
    press(page, "Reload")
    expect(page.locator(".toast.bad")).to_contain_text("upstream notes")
    (modules(gateway) / "half.json").write_text('{"tools": ')
    expect(page.locator(".item", has_text="half.json")).to_contain_text("broken")
    press(page, "Reload")
    expect(page.locator(".toast.bad")).to_contain_text("half.json")


def test_a_module_without_its_program_is_not_called_loaded(gateway, page, visit):
    tool = {"description": "Greets.", "command": ["greet.sh"]}
    (modules(gateway) / "hello.json").write_text(json.dumps({"tools": {"greet": tool}}))
    visit("tools")
    module = page.locator(".item", has_text="hello.json")
    expect(module.locator(".badge")).to_have_text("cannot run")
    expect(module).to_contain_text("there is no program 'greet.sh'")
    press(page, "Reload")
    expect(page.locator(".toast.bad")).to_contain_text("greet.sh")

    (modules(gateway) / "greet.sh").touch(0o755)
    press(page, "Reload")
    expect(page.locator(".toast")).to_have_text("Reloaded")
    expect(module.locator(".badge")).to_have_text("loaded")


def test_tools_are_narrowed_by_endpoint_and_by_words(gateway, page, visit):
    offered = gateway.rpc("tools/list", path="/mcp/delegate")["result"]["tools"]
    visit("tools")
    page.get_by_role("link", name="delegate").click()
    expect(page.locator(".tool")).to_have_count(len(offered))
    page.get_by_role("searchbox").fill("Wait job_result ")
    expect(page.locator(".tool code.strong")).to_have_text(["job_result"])
