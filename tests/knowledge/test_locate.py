"""`locate`: the local ranking, the research job, and the check of what a model claims."""

import re
import threading

import pytest

from support.model import Stream, calls, delta, says, usage

CART = """\
from shop import rates


def add_item(cart, item):
    cart.append(item)


def apply_discount_code(cart, code):
    return total(cart) * (1 - rates.lookup(code))
"""


@pytest.fixture
def shop(gateway):
    gateway.put("shop/cart.py", CART)
    gateway.put("shop/rates.py", "PERCENT = 10\nFLOOR = 2\n")
    gateway.put(
        "web/session.js", "\ufeff// Sessions.\r\n\r\nfunction refreshHTTPToken(u) {\r\n}\r\n"
    )
    gateway.put("tests/test_cart.py", "def test_discount():\n    apply_discount_code([], 'x')\n")
    gateway.put("docs/discount codes.md", "# Discount codes\n\nApply a discount code.\n")
    return gateway


def locate(gateway, question, **options):
    return gateway.ok("locate", question=question, **options).splitlines()


def files(gateway, question, **options):
    lines = locate(gateway, question, **options)
    return list(dict.fromkeys(line.split(":")[0] for line in lines if ":" in line))


def test_a_question_leads_to_the_line_without_a_model(shop, model):
    found = locate(shop, "where are discounts applied?")
    assert found[0] == "shop/cart.py:8: def apply_discount_code(cart, code):"
    assert files(shop, "test for the discount")[0] == "tests/test_cart.py"
    assert locate(shop, "zeppelin")[0].startswith("no file matches")
    assert not model.requests


def test_names_match_in_every_style(shop):
    for question in ["refresh http token", "refresh_http_token", "RefreshHttpToken", "tokens"]:
        assert locate(shop, question) == ["web/session.js:3: function refreshHTTPToken(u) {"]
    for question in ["addItem", "additem", "insert an item"]:
        assert locate(shop, question)[0].startswith("shop/cart.py:4: ")


def test_a_site_is_searched_too_and_long_lines_are_cut(gateway):
    gateway.put("kontakt.html", "<p>Text. " * 900 + "<h2>Öffnungszeiten</h2>" + "<p>mehr " * 900)
    gateway.put("img/team-photo.png", b"\x89PNG\0\0 oeffnungszeiten")
    [line] = locate(gateway, "Wo sind die Oeffnungszeiten?")
    assert re.fullmatch(r"kontakt.html:1: ….*Öffnungszeiten.*…", line) and len(line) < 150
    assert locate(gateway, "team photo") == ["img/team-photo.png:1: (the name matches)"]


def test_changes_show_at_once_and_after_a_restart(shop):
    for word in ["alpha", "gamma", "delta"]:
        file = shop.put("new.c", word)
        assert files(shop, word) == ["new.c"]
    file.rename(shop.root / "web/moved.c")
    assert files(shop, "delta") == ["web/moved.c"]
    shop.stop()
    shop.put("web/moved.c", "omega")
    assert files(shop, "delta") == [] and files(shop, "omega") == ["web/moved.c"]


def test_path_narrows_and_bad_input_is_explained(shop):
    assert len(files(shop, "discount")) == 3
    assert files(shop, "discount", path="docs") == ["docs/discount codes.md"]
    assert files(shop, "discount", path="shop/cart.py") == ["shop/cart.py"]
    assert "nowhere" in shop.refused("locate", question="x", path="nowhere")
    assert "no words" in shop.refused("locate", question="???")
    assert "did you mean 'heavy'" in shop.refused("locate", question="x", preset="havy")


def test_it_shows_only_what_the_caller_may_read(shop):
    secret = "hunter" + "zwoelf"
    shop.set_secrets(PASSWORD=secret)
    shop.configure(endpoints={"web-only": {"tools": ["locate"], "roots": [str(shop.root / "web")]}})
    (shop.folder / "outside.c").write_text("marker")
    (shop.root / "link.c").symlink_to(shop.folder / "outside.c")
    shop.put(".gitignore", "out/\n")
    for path in [".env", "out/a.c", "node_modules/a/a.js", "a.min.js", "shown.c"]:
        shop.put(path, f"marker = {secret}")
    assert locate(shop, "marker") == ["shown.c:1: marker = [masked:PASSWORD]"]
    assert files(shop, secret) == []
    assert files(shop, "marker token", endpoint="web-only") == ["session.js"]
    assert shop.refused("locate", question="marker", path=str(shop.root), endpoint="web-only")


def test_more_roots_than_stay_in_memory(gateway, model):
    found = [gateway.put(f"{n}/a.c", "marker") for n in range(6)]
    gateway.configure(roots=[str(file.parent) for file in found])
    assert str(found[0].parent) in gateway.refused("locate", question="marker")
    for file in found * 2:
        assert files(gateway, "marker", path=str(file.parent)) == [str(file)]
    model.play(says("a.c:1: `marker`"))
    result = research(gateway, question="marker", path=str(found[0].parent))
    assert "a.c:1: `marker`\nchecked: 1 true location\n" in result.text


def research(gateway, **options):
    return gateway.call("locate", **({"question": "discount", "mode": "llm-only"} | options))


def test_llm_only_gives_the_sources_to_a_job_that_cannot_write(shop, model):
    model.play(
        calls("write", path="made.txt", content="x"),
        says("shop/cart.py:8: `def apply_discount_code(cart, code):` - applies it"),
    )
    result = research(shop, endpoint="knowledge")
    assert result.state == "done"
    assert "=== shop/cart.py\n1: from shop import rates\n4: def add_item" in model.last_message(0)
    assert sorted(model.offered(0)) == ["cat", "grep", "ls"]
    assert not (shop.root / "made.txt").exists()
    assert "- applies it\nchecked: 1 true location\n" in result.text


CLAIMS = {
    "shop/cart.py:4: `def add_item(cart,item)` - adds": "the same",
    "`shop/cart.py:8-9`: `return total(cart) ... lookup(code))`": "the same",
    'docs/discount codes.md:3 "Apply a discount code."': "the same",
    "shop/rates.py:2: `FLOOR = 2` - read with a tool": "the same",
    "See `add_item()` in `shop/cart.py`, at 12:30 on localhost:80.": "the same",
    "shop/cart.py:2: `cart.append(item)`": "shop/cart.py:5: `cart.append(item)`",
    "**cart.py** (line 4): `add_item`": "**shop/cart.py** (line 4): `add_item`",
    "shop/rates.py:1 sets the tax": "shop/rates.py:1 [reads: PERCENT = 10] sets the tax",
    "It calls `audit(cart)`.": "It calls `audit(cart)` [not in the sources].",
    "b.py:1, shop/cart.py:4 `item`": "b.py:1 [false: no such file], shop/cart.py:4 `item`",
    "```python\n    cart.append(item)\n    cart.save()\n```": "    cart.append(item)",
    "shop/coupon.py:3: `def redeem():`": None,
    "shop/cart.py:99 is the place": None,
    "shop/cart.py:8: `def redeem_coupon():`": None,
    ".env:1: `TOKEN=abc`": None,
}


def test_false_locations_and_quotations_do_not_reach_the_master(shop, model):
    shop.put(".env", "TOKEN=abc\n")
    model.play(says("\n".join(CLAIMS)))
    answer = shop.ok("job_result", job_id=research(shop).job, show="answer")
    kept = [claim if shown == "the same" else shown for claim, shown in CLAIMS.items() if shown]
    summary = (
        "checked: 8 true locations (1 with the line corrected);"
        " 5 false locations dropped or flagged; 2 false quotations dropped or flagged"
    )
    assert answer.splitlines()[-len(kept) - 1 :] == [*kept, summary]


def test_mixed_answers_at_once_and_is_checked_against_what_was_gathered(shop, model):
    release = threading.Event()
    reply = says("shop/cart.py:8: `def apply_discount_code`\nshop/gone.py:1: `x`")
    model.play(then=reply.after(release))
    result = research(shop, mode="mixed")
    assert result.state.startswith(("queued", "running"))
    assert "\nlocal result:\nshop/cart.py:8: def apply_discount_code" in result.text
    shop.put("shop/cart.py", "")
    shop.stop()
    release.set()
    receipt = shop.ok("job_result", job_id=result.job, wait_seconds=30)
    assert "shop/cart.py:8: `def apply_discount_code`\nchecked: 1 true location; 1 false" in receipt


def test_without_a_model_mixed_still_has_the_local_result(shop, model):
    model.stop()
    assert research(shop).is_error
    found = locate(shop, "discount", mode="mixed")
    assert found[0].startswith("no researched answer: ")
    assert "shop/cart.py:8: def apply_discount_code(cart, code):" in found


def test_budgets_shrink_to_the_model_and_say_so(gateway, model):
    for n in range(60):
        gateway.put(f"part{n}.py", f"def discount_{n}(cart):\n    return cart * {n}\n" * 40)
    gateway.configure(
        backends={"local": {"context_tokens": 8000}},
        locate={
            "presets": {
                "mine": {"source_tokens": 1000, "context_tokens": 8000, "time_seconds": 9000},
                "tiny": {"context_tokens": 600},
            }
        },
    )
    model.play(then=says("I found nothing."))
    heavy = research(gateway, preset="heavy")
    assert heavy.state == "done" and "\npreset: heavy, on scripted\n" in heavy.text
    assert "budget: context 8000 tokens, not 96000" in heavy.text
    sources = int(re.search(r"budget: sources (\d+) tokens, not 64000", heavy.text)[1])
    assert 1.5 * sources < len(model.last_message()) < 3 * 8000 * 0.8
    assert re.search(r"budget: time \d+m\d+s, not 3m00s", heavy.text)
    assert "budget:" not in research(gateway, preset="mine").text
    assert 2000 < len(model.last_message()) < 4000
    assert "leaves no room" in research(gateway, preset="tiny").text
    assert len(model.requests) == 2


def test_sources_that_take_many_tokens_still_fit(gateway, model):
    for n in range(20):
        gateway.put(f"table{n}.csv", f"discount,{'1234567890' * 8}\n" * 100)
    model.play(says("I found nothing."))
    result = research(gateway)
    assert result.state == "done" and "budget: sources " in result.text


def test_the_time_follows_the_measured_speed(shop, model):
    pace = [part for n in range(40) for part in (0.04, delta(content=f"word{n} "))]
    model.play(Stream([*pace, delta("stop"), usage(900, 40)]), says("I found nothing."))
    assert "speed is not measured yet" in research(shop).text
    assert re.search(r"not 20s: the model writes \d+\.\d tokens a second", research(shop).text)


def test_a_slave_gets_the_local_mode_only(shop, model):
    shop.configure(slaves={"coder": {"tools": ["locate"]}})
    model.play(
        calls("locate", question="discount"),
        calls("locate", question="discount", mode="llm-only"),
        says("It is in shop/cart.py."),
    )
    assert shop.delegate("find the discount").state == "done"
    assert model.last_message(1).startswith("shop/cart.py:8: ")
    assert "no parameter 'mode'" in model.last_message(2)
