"""The example studio's site in Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from scripts.localsite import studio
from support.dashboard import chromium

pytestmark = pytest.mark.timeout(600)
expect.set_options(timeout=30_000)

# Notes each animation's first frame, where it would be too late to look afterwards.
WATCH = """
window.firstFrames = [];
const animate = Element.prototype.animate;
Element.prototype.animate = function (...given) {
  const animation = animate.apply(this, given);
  firstFrames.push({ tag: this.tagName, ...this.getBoundingClientRect().toJSON() });
  return animation;
};
"""
SETTLE = """async () => {
  await Promise.allSettled(document.getAnimations().map((animation) => animation.finished));
  for (let last = -1, calm = 0; calm < 10; calm = scrollY === last ? calm + 1 : 0) {
    last = scrollY;
    await new Promise(requestAnimationFrame);
  }
  return scrollY;
}"""


@pytest.fixture(scope="module")
def site():
    with studio.serve() as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser, site):
    """Opens a path in a fresh tab, whose `asked` lists its requests. A script's error fails."""
    contexts, faults = [], []

    def go(path="/", **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.asked = []
        page.route(lambda url: not url.startswith(site.url), lambda route: route.abort())
        page.on("request", lambda request: page.asked.append(request.url))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.add_init_script(WATCH)
        page.goto(path if path.startswith(site.url) else site.url + path)
        return page

    yield go
    for context in contexts:
        context.close()
    assert not faults


def thumbnail(page, number):
    return page.locator(".studio-gallery").get_by_role("link", name=f"picture {number}")


def approach(page, number):
    """Scrolls to a thumbnail, and returns it and where the feed has come to rest."""
    link = thumbnail(page, number)
    link.scroll_into_view_if_needed()
    return link, page.evaluate(SETTLE)


def expect_detail(page, number):
    picture = page.locator(".studio-picture img")
    expect(picture).to_have_attribute("alt", f"Placeholder picture {number}")
    expect(picture).to_be_in_viewport()
    expect(picture).not_to_have_js_property("naturalWidth", 0)
    following = studio.TOPICS[int(number[0]) % len(studio.TOPICS)]
    expect(page.locator(".studio-detail > nav:first-child a")).to_have_text(
        ["Overview", f"Next: {following}"]
    )


def expect_feed(page, site, link, top):
    expect(page).to_have_url(f"{site.url}/")
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(link).to_be_focused()
    assert page.evaluate(SETTLE) == top > 0


def test_three_roles_made_the_content(site, visit):
    code = """echo json_encode(array_map(
        fn ($post) => [$post->post_type, get_userdata($post->post_author)->roles[0]],
        get_posts(['post_type' => ['topic', 'course', 'attachment'], 'post_status' => 'any',
                   'numberposts' => -1]) + [99 => get_post(get_option('page_on_front'))]));"""
    made = {tuple(pair) for pair in json.loads(site.php(code)).values()}
    assert made == {
        ("topic", "author"),
        ("attachment", "author"),
        ("course", "contributor"),
        ("page", "editor"),
    }
    page = visit()
    expect(page.locator(".studio-topic h2")).to_have_text(studio.TOPICS)
    page.get_by_role("link", name="All courses").click()
    expect(page.get_by_text("Mondays at 18:00")).to_have_count(len(studio.COURSES))


def test_by_mouse(site, visit):
    page = visit()
    link, top = approach(page, "3.2")
    small = link.locator("img").bounding_box()
    link.click()
    expect_detail(page, "3.2")
    (first,) = [frame for frame in page.evaluate("firstFrames") if frame["tag"] == "IMG"]
    assert {key: first[key] for key in small} == pytest.approx(small, abs=2)
    page.evaluate(SETTLE)
    assert page.locator(".studio-picture img").bounding_box()["width"] > small["width"] * 1.5

    page.get_by_role("link", name="Next:").click()
    expect_detail(page, "4.1")
    page.get_by_role("link", name="Overview").dblclick()
    expect_feed(page, site, link, top)


def test_by_keyboard(site, visit):
    page = visit()
    for _ in range(30):
        page.keyboard.press("Tab")
        if thumbnail(page, "2.1").evaluate("link => link === document.activeElement"):
            break
    for key in ["ArrowRight", "ArrowRight", "ArrowLeft", "ArrowRight"]:
        page.keyboard.press(key)
    link, top = thumbnail(page, "2.3"), page.evaluate(SETTLE)
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport(ratio=0.9)
    page.keyboard.press("Enter")
    expect_detail(page, "2.3")
    expect(page.get_by_role("dialog", name=studio.TOPICS[1])).to_be_visible()
    expect(page.get_by_role("link", name="Overview")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect_detail(page, "3.1")
    page.keyboard.press("Escape")
    expect_feed(page, site, link, top)


def test_back_and_forward(site, visit):
    page = visit()
    link, top = approach(page, "4.2")
    link.click()
    expect_detail(page, "4.2")
    page.go_back()
    expect_feed(page, site, link, top)
    page.go_forward()
    expect_detail(page, "4.2")
    page.reload()
    expect_detail(page, "4.2")
    page.evaluate("history.back()")
    expect(page.locator(".studio-feed")).to_be_visible()
    expect_feed(page, site, link, top)


@pytest.mark.parametrize("scripts", [True, False])
def test_a_deep_link(visit, scripts):
    feed = visit()
    thumbnail(feed, "6.3").click()
    expect_detail(feed, "6.3")
    page = visit(feed.url, java_script_enabled=scripts)
    expect_detail(page, "6.3")
    page.get_by_role("link", name="Overview").click()
    expect(thumbnail(page, "6.3")).to_be_in_viewport()
    expect(thumbnail(page, "6.3")).to_be_focused()
    page.goto(re.sub(r"picture=\d+", "picture[]=%22%3E", feed.url))
    expect_detail(page, "6.1")


def test_reduced_motion(site, visit):
    page = visit(reduced_motion="reduce")
    link, top = approach(page, "2.1")
    link.click()
    expect_detail(page, "2.1")
    assert page.evaluate("firstFrames.length + document.getAnimations().length") == 0
    page.keyboard.press("Escape")
    expect_feed(page, site, link, top)


def test_topics_snap_and_details_do_not(visit):
    page = visit()
    assert page.evaluate(SETTLE) == 0
    start = page.locator(".studio-topic").nth(2).bounding_box()["y"]
    page.evaluate("top => scrollTo(0, top)", start - 40)
    assert page.evaluate(SETTLE) == pytest.approx(start, abs=1)
    thumbnail(page, "3.1").click()
    page.evaluate(SETTLE)
    page.mouse.wheel(0, 333)
    page.wait_for_function("document.querySelector('dialog').scrollTop === 333")
    assert page.evaluate(SETTLE) == pytest.approx(start, abs=1)


def test_media_load_when_they_are_needed(visit):
    def asked(part):
        return [url for url in page.asked if part in url]

    page = visit(viewport={"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    assert [url.rsplit("/")[-1] for url in asked("picture-1-1")] == ["picture-1-1-300x200.jpg"]
    assert not asked("picture-6-") and not asked("poster")
    thumbnail(page, "2.1").click()
    video = page.locator("video")
    with page.expect_request("**/placeholder.webm"):
        video.scroll_into_view_if_needed()
        page.evaluate(SETTLE)
        assert asked("poster") and not asked(".webm")
        video.evaluate("video => video.play()")


def test_an_imported_picture_has_variants_too(site, visit):
    site.php("""
        foreach (['file', 'image', 'media'] as $part) require_once "wp-admin/includes/$part.php";
        imagejpeg(imagecreatetruecolor(1500, 1000), $file = wp_tempnam());
        $id = media_handle_sideload(['name' => 'imported.jpg', 'tmp_name' => $file]);
        $image = get_comment_delimited_block_content('core/image', ['id' => $id], '<p></p>');
        wp_insert_post(['post_type' => 'topic', 'post_status' => 'publish', 'menu_order' => -1,
            'post_name' => 'imported', 'post_title' => 'Imported', 'post_content' =>
            get_comment_delimited_block_content('core/gallery', [], $image)]);""")
    try:
        page = visit(viewport={"width": 400, "height": 800})
        asked = [url.rsplit("/")[-1] for url in page.asked if "imported" in url]
        assert asked == ["imported-300x200.jpg"]
    finally:
        site.php("""
            foreach (get_posts(['post_type' => ['topic', 'attachment'], 'post_status' => 'any',
                's' => 'imported']) as $post) wp_delete_post($post->ID, true);""")


def test_the_guide_is_in_the_admin(site, visit):
    page = visit("/wp-admin/admin.php?page=studio-guide")
    expect(page.get_by_label("Username or Email")).to_be_focused()
    page.get_by_label("Username or Email").fill("editor")
    page.get_by_label("Password", exact=True).fill(site.login_password)
    page.get_by_role("button", name="Log In").click()
    sections = ["Architecture", "Data ownership", "Updates", "Diagnosis", "Hooks", "MCP entry"]
    expect(page.locator(".wrap h2")).to_have_text([*sections, "Workarounds"])
    source = (studio.EXAMPLE / "studio-content/topics.php").read_text()
    for hook in re.findall(r"apply_filters\('(studio_\w+)", source):
        expect(page.locator(".wrap li code", has_text=hook)).to_be_visible()
