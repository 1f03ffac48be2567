"""`locate`: the local ranking, the research job, and the check of what a model claims."""

import re
import threading

import pytest

from support.gateway import until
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
    model.play(says("> marker"))
    result = research(gateway, question="marker", path=str(found[0].parent))
    assert "a.c:1 > marker\n" in result.text


def research(gateway, **options):
    return gateway.call("locate", **({"question": "discount", "mode": "llm-only"} | options))


def test_llm_only_is_a_reading_of_the_best_files(shop, model):
    model.play(says("It is applied in shop/gone.py:3.\n> def apply_discount_code\n> def redeem():"))
    result = research(shop, endpoint="knowledge")
    assert result.state == "done" and not model.offered(0)
    assert "=== shop/cart.py\nfrom shop import rates\ndef add_item" in model.last_message(0)
    assert "shop/gone.py:3 [not in the sources]" in result.text and "redeem" not in result.text
    assert "\nshop/cart.py:8 > def apply_discount_code(cart, code):\n" in result.text


def test_mixed_answers_at_once_and_is_checked_against_what_was_read(shop, model):
    release = threading.Event()
    model.play(then=says("> def apply_discount_code").after(release))
    result = research(shop, mode="mixed")
    assert result.state.startswith(("queued", "running"))
    assert "\nlocal result:\nshop/cart.py:8: def apply_discount_code" in result.text
    until(lambda: model.requests)
    shop.put("shop/cart.py", "")
    shop.stop()
    release.set()
    receipt = shop.ok("job_result", job_id=result.job, wait_seconds=30)
    assert "shop/cart.py:8 > def apply_discount_code" in receipt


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
