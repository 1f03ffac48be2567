"""The pages that a stranger sees: the log-in, and the approval of an OAuth client."""

from urllib.parse import urlencode

from playwright.sync_api import expect

from support.remote import Entrance, make_token


def test_a_deep_link_survives_the_log_in(gateway, page):
    entrance = Entrance(gateway.configure(access={"trust_same_user": False}))
    page.goto(f"{entrance.site}/#/settings")
    page.get_by_label("token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("wrong")
    page.get_by_label("token").fill(make_token(gateway, "browser", "--dashboard"))
    page.keyboard.press("Enter")
    expect(page.locator(".status")).to_have_text("Live")
    assert page.url.endswith("/#/settings") and page.evaluate("document.cookie") == ""
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_label("token")).to_be_visible()


def test_the_pages_command_approves_a_client(gateway, page):
    entrance = Entrance(gateway.configure(access={"trust_same_user": False}))
    wish = {"client_name": "<b>Chat</b>", "redirect_uris": [f"{entrance.site}/health"]}
    query = {
        "client_id": entrance.fetch("POST", "/oauth/register", body=wish).json["client_id"],
        "response_type": "code",
        "code_challenge": "x" * 43,
        "code_challenge_method": "S256",
    }
    page.goto(f"{entrance.site}/oauth/authorize?{urlencode(query)}")
    expect(page.get_by_text("<b>Chat</b>")).to_be_visible()
    assert gateway.cli(*page.locator("pre").inner_text().split()[1:]).returncode == 0
    page.get_by_role("link", name="continue").click()
    page.wait_for_url(f"{entrance.site}/health?code=*")
