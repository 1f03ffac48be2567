"""Settings: single values, lists, entries of every kind, and projects."""

import json
import shlex
import socket

import pytest
from playwright.sync_api import expect

from support.dashboard import Visitor, answer_dialog, press
from support.gateway import until
from support.model import Model
from support.other_server import Others
from support.remote import make_certificate
from support.site import Site


def setting(page, key):
    return page.locator(f"[data-key='{key}']")


def entry(page, title):
    return page.get_by_role("region", name=title, exact=True)


def save(page, key, text):
    setting(page, key).get_by_role("textbox").fill(text)
    page.keyboard.press("Enter")


def stored(gateway):
    return json.loads(gateway.config_file.read_text())


def fill_dialog(page, **answers):
    for label, text in answers.items():
        name = label.replace("_", " ")
        page.get_by_role("dialog").locator(f"label:has(> span:text-is('{name}')) input").fill(text)


def add(page, one, **answers):
    press(page, f"Add {one}")
    fill_dialog(page, **answers)
    answer_dialog(page, "Add")
    return entry(page, f"{one} {answers['Name']}")


def remove(page, card):
    card.get_by_role("button", name="Remove", exact=True).click()
    answer_dialog(page, "Remove")
    expect(card).to_have_count(0)


@pytest.fixture
def open_section(visit, log_in):
    def go(section, more=""):
        log_in()
        visit(f"settings?section={section}{more}")

    return go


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
    entry(page, "slave type coder").get_by_text("more settings").click()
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


def test_locked_settings_and_entries_say_how_to_log_in(gateway, page, visit):
    visit("settings")
    expect(setting(page, "roots").get_by_role("textbox")).to_be_disabled()
    page.get_by_role("link", name="Model servers").click()
    press(page, "Add model server")
    expect(page.get_by_role("dialog")).to_contain_text("geselle token login")


def test_roots_are_a_list(gateway, page, open_section):
    first, second, third = str(gateway.root), str(gateway.home), str(gateway.folder / "a, b")
    open_section("general")
    roots = setting(page, "roots")
    roots.get_by_role("button", name="Add to roots").click()
    expect(roots.get_by_label("roots 2", exact=True)).to_be_focused()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", f"{second} \r\n{third}\n")
    page.keyboard.press("Control+V")
    roots.get_by_role("button", name="Save").click()
    expect(roots.locator(".notice")).to_contain_text(f"{third} is not there")
    assert stored(gateway)["roots"] == [first, second, third]

    roots.get_by_role("button", name=f"Remove {third}").click()
    roots.get_by_role("button", name="Save").click()
    expect(roots.locator(".notice")).to_have_count(0)
    assert stored(gateway)["roots"] == [first, second]

    roots.get_by_label("roots 1", exact=True).fill(f"{first}, /usr/share")
    roots.get_by_role("button", name="Save").click()
    expect(roots.get_by_role("textbox")).to_have_count(3)
    assert stored(gateway)["roots"] == [first, "/usr/share", second]


def test_a_project_is_made_and_removed(gateway, page, open_section):
    file = gateway.config_file.with_name("projects") / "diary.json"
    open_section("projects")
    press(page, "New project")
    fill_dialog(page, Name="diary", Folder="work")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("begin it with /")
    fill_dialog(page, Folder=f"{gateway.root} ")
    answer_dialog(page, "Create")
    expect(setting(page, "root").get_by_role("textbox")).to_have_value(str(gateway.root))
    assert json.loads(file.read_text()) == {"root": [str(gateway.root)]}

    page.get_by_role("link", name="Model servers").click()
    remove(page, entry(page, "model server local"))
    assert json.loads(file.read_text())["backends"] == {"local": None}
    assert "local" in stored(gateway)["backends"]

    page.get_by_role("link", name="Projects").click()
    press(page, "New project")
    fill_dialog(page, Name="diary", Folder="/usr")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("already")
    page.keyboard.press("Escape")
    gateway.configure(endpoints={"web": {"project": "diary"}})
    press(page, "Remove")
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.get_by_role("alert")).to_contain_text("endpoints.web.project")
    assert file.exists()
    gateway.configure(endpoints={"web": {"project": None}})
    answer_dialog(page, "Remove")
    expect(page.get_by_text("No project yet")).to_be_visible()
    assert not file.exists()


def test_every_kind_of_entry_is_added_and_removed(gateway, model, page, visit, log_in):
    answers = {
        "backends": {"url": model.url},
        "endpoints": {"tools": "ls, cat"},
        "upstreams": {"command": "/bin/false"},
        "agents": {"command": "/bin/false"},
        "sites": {"url": model.url, "user": "ann", "password_secret": "abcd efgh ijkl"},
        "listeners": {"address": "127.0.0.1:0"},
    }
    kinds = [kind["key"] for kind in Visitor(gateway).get("settings")["kinds"]]
    assert {"backends", "slaves", "upstreams", "sites", "listeners", "shell.hosts"} <= set(kinds)
    log_in()
    for kind in kinds:
        visit(f"settings?section={kind.split('.')[0]}")
        page.locator(f"[id='{kind}']").get_by_role("button").click()
        for name, text in {"entry.name": "extra", **answers.get(kind, {})}.items():
            page.locator(f"dialog [name='{name}']").fill(text)
        answer_dialog(page, "Add")
        card = page.locator(f"[id='{kind}.extra.']")
        expect(card).to_be_focused()
        assert '"extra"' in gateway.config_file.read_text(), kind
        remove(page, card)
        assert '"extra"' not in gateway.config_file.read_text(), kind


def test_a_built_in_entry_goes_and_comes_back(gateway, page, open_section):
    open_section("slaves")
    remove(page, entry(page, "slave type math"))
    assert "math" in gateway.refused("delegate_to_slave", task="x", slave_type="math")
    add(page, "slave type", Name="math")
    expect(setting(page, "slaves.math.tools").get_by_role("textbox").first).to_have_value("rechnen")
    press(page, "Add slave type")
    fill_dialog(page, Name="coder")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("already")


def test_a_model_server_is_tested_alone(gateway, page, open_section):
    other = Model()
    open_section("backends")
    card = add(page, "model server", Name="gpu", Address=other.url)
    expect(card.locator(".finding")).to_contain_text(f"up at {other.url}, model scripted")
    other.stop()
    card.get_by_role("button", name="Test").click()
    expect(card.locator(".finding.bad")).to_contain_text("backend gpu")
    expect(page.locator(".finding")).to_have_count(1)


def test_an_upstream_is_tested(gateway, page, open_section):
    command = Others(gateway.folder).entry()["command"]  # with blanks and quotes in a word
    open_section("upstreams")
    broken = add(page, "upstream", Name="broken", Command="/bin/false")
    expect(broken.locator(".finding.bad")).to_contain_text("upstream broken")
    notes = add(page, "upstream", Name="notes", Command=shlex.join(command))
    expect(notes.locator(".finding.good")).to_contain_text("tools")
    assert stored(gateway)["upstreams"]["notes"] == {"command": command}


def test_a_listener_is_tested(gateway, page, open_section):
    files = make_certificate(gateway.folder)
    open_section("listeners")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        keys = {"Certificate_file": files["certificate"], "Key_file": files["key"]}
        card = add(page, "listener", Name="lan", Address=address, **keys)
        expect(card.locator(".finding.bad")).to_contain_text("in use")
    until(lambda: "listener 'lan' is at" in gateway.log)
    card.get_by_role("button", name="Test").click()
    expect(card.locator(".finding")).to_contain_text(["the gateway listens", "good for"])


def test_a_sites_password_becomes_a_secret(gateway, page, open_section):
    gateway.set_secrets(BLOG_PASSWORD="an older secret")
    secrets = gateway.config_file.with_name("secrets.json")
    open_section("sites")
    with Site() as site:
        card = add(
            page, "site", Name="blog", Address=site.url, User="ann", Application_password="x"
        )
        expect(page.locator(".toast")).to_contain_text("at least")
        card.get_by_role("button", name="Store its value").click()
        page.get_by_label("Value").fill("abcd efgh ijkl")
        answer_dialog(page, "Store")
        card.get_by_role("button", name="Test").click()
        expect(card.locator(".finding.bad")).to_contain_text("not a WordPress home page")
        sent = [request.headers["Authorization"] for request in site.requests]
    assert "Basic YW5uOmFiY2QgZWZnaCBpamts" in sent
    assert json.loads(secrets.read_text()) == {
        "BLOG_PASSWORD": "an older secret",
        "BLOG_PASSWORD_2": "abcd efgh ijkl",
    }
    assert "abcd" not in gateway.config_file.read_text() + page.content() + gateway.log
    card.get_by_role("button", name="Replace its value").click()
    page.get_by_label("Value").fill("mnop qrst uvwx")
    answer_dialog(page, "Replace")
    assert json.loads(secrets.read_text())["BLOG_PASSWORD_2"] == "mnop qrst uvwx"


def test_a_dialog_outlasts_a_change_of_the_file_and_a_typo_in_it(
    gateway, model, page, open_section
):
    open_section("backends")
    press(page, "Add model server")
    fill_dialog(page, Name="gpu", Address=model.url)
    gateway.config_file.write_text('{"limitz": {}}')
    # Sooner than the page's periodic fetch would find it.
    expect(page.locator("main .notice")).to_contain_text("limitz", timeout=10_000)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("limitz")
    gateway.configure(limits={"max_tokens": 5000})
    answer_dialog(page, "Add")
    assert stored(gateway)["backends"]["gpu"] == {"url": model.url}
    assert stored(gateway)["limits"]["max_tokens"] == 5000


def test_a_prompt_is_only_text(gateway, page, open_section):
    key, prompt = "slaves.coder.system_prompt", "Read https://example.org/guide?page=2 first."
    gateway.configure(slaves={"coder": {"system_prompt": prompt}})
    open_section("slaves", "&words=coder+prompt")
    box = setting(page, key).get_by_role("textbox")
    expect(box).to_have_value(prompt)
    for text in [f"{prompt} Then work.", "[Be brief]", '["a", "b"]', '"Quoted"', "null"]:
        box.fill(text)
        press(page, "Save")
        expect(page.get_by_role("button", name="Save")).to_have_count(0)
        assert stored(gateway)["slaves"]["coder"]["system_prompt"] == text
        expect(box).to_have_value(text)


def test_words_are_found_in_any_order_and_fractions_are_read(gateway, page, visit):
    visit("settings")
    page.get_by_role("searchbox").fill("coder reasoning ")
    expect(page.locator(".setting")).to_have_count(1)
    expect(setting(page, "slaves.coder.reasoning")).to_be_visible()
    page.get_by_role("searchbox").fill("Temperature coder")
    for typed, shown in [(".7", "0.7"), ("0,25", "0.25")]:
        save(page, "slaves.coder.temperature", typed)
        expect(page.locator(".setting").get_by_role("textbox")).to_have_value(shown)
        assert stored(gateway)["slaves"]["coder"]["temperature"] == float(shown)


def test_a_save_keeps_the_focus_and_what_is_typed_meanwhile(gateway, page, visit):
    key, held = "slaves.coder.model", []
    visit(f"settings?words={key}")
    box = setting(page, key).get_by_role("textbox")
    page.route(
        "**/api/settings",
        lambda route: held.append(route) if route.request.method == "POST" else route.continue_(),
    )
    with page.expect_request(lambda request: request.method == "POST"):
        save(page, key, "qwen")
    page.keyboard.type("-coder")
    until(lambda: page.title() and held)[0].continue_()
    expect(page.locator(".toast")).to_have_text(f"Saved {key}")
    expect(box).to_have_value("qwen-coder")
    assert stored(gateway)["slaves"]["coder"]["model"] == "qwen"

    page.unroute("**/api/settings")
    press(page, "Save")
    expect(page.get_by_role("button", name="Save")).to_have_count(0)
    expect(box).to_be_focused()
    assert stored(gateway)["slaves"]["coder"]["model"] == "qwen-coder"


def test_every_section_fits_a_phone(gateway, page, open_section):
    gateway.configure(roots=[f"/not/there/{'long-name' * 12}"])
    page.set_viewport_size({"width": 360, "height": 740})
    open_section("general")
    for link in page.get_by_role("navigation", name="Sections").get_by_role("link").all():
        link.click()
        expect(link).to_have_attribute("aria-current", "true")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, link.inner_text()
