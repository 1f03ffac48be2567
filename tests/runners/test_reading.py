"""`delegate_reading` answers from a text of any length, and says how much of it was read."""

import re
import threading

import pytest

from support.code import prompt
from support.gateway import until
from support.model import Status, says

CAUSE = "ERROR pool exhausted while opening ledger.db"


def log(count=20000, special=None):
    lines = [
        f"2027-01-02 10:{n // 400:02}:{n % 60:02} INFO request {n} took {n % 97} ms"
        for n in range(count)
    ]
    for number, line in (special or {}).items():
        lines[number - 1] = line
    return "\n".join(lines) + "\n"


def prose(count):
    """Lines of which no two are alike."""
    words = ["".join(chr(97 + n // 26**k % 26) for k in range(4)) for n in range(count)]
    return "".join(f"The entry q{word} is kept in the cellar until spring.\n" for word in words)


def ask(gateway, question="Why does it fail?", **more):
    return gateway.call("delegate_reading", question=question, **more)


def answering(text, scope="search"):
    return lambda asked: says(scope if "Sort each question" in str(asked) else text)


def test_a_short_file_is_read_whole_and_the_quotation_is_located(gateway, model):
    gateway.put("a.log", f"started\n\n  {CAUSE}\n")
    model.play(says("The pool is empty.\n> ERROR  pool exhausted"))
    result = ask(gateway, files=["a.log"])
    assert result.text.split("\n")[1:] == [
        "read: all 2 lines",
        "answer: The pool is empty.",
        f"a.log:3 > {CAUSE}",
    ]
    assert "tools" not in model.requests[0]


def test_no_invented_quotation_gets_through(gateway, model):
    gateway.put("a.log", f"{CAUSE}\n")
    reply = "It says `disk is full` at main.c:12, and `ledger.db`.\n"
    reply += "> ERROR disk is full\n```\nrm -rf x\n```"
    model.play(says(reply))
    text = ask(gateway, files=["a.log"]).text
    assert (
        "`disk is full` [not in the sources] at main.c:12 [not in the sources], and `ledger.db`."
        in text
    )
    assert "2 quotations are left out" in text
    assert "ERROR disk" not in text and "rm -rf" not in text


@pytest.mark.parametrize(
    "reply",
    ["It is 8.3.4. > made up", "It is 8.3.4.", "It is 8.3.4.\n> version 8.3.4\nNo warranty"],
)
def test_the_line_that_backs_an_answer_is_found_however_it_is_quoted(gateway, model, reply):
    gateway.put("a.log", "tool 18.3.45\nversion 8.3.4\nNo warranty\n")
    model.play(says(reply))
    text = ask(gateway, "Which version?", files=["a.log"]).text
    assert text.endswith("answer: It is 8.3.4.\na.log:2 > version 8.3.4")


def test_repeated_lines_are_folded_but_codes_and_asked_numbers_stay(gateway, model):
    special = {n: f"worker {n} ended with status {int(n == 4001)}" for n in range(1, 20000, 100)}
    gateway.put("a.log", log(special=special | {12346: CAUSE}))
    model.play(says(f"Because.\n> {CAUSE}"))
    text = ask(gateway, "What about request 7777?", files=["a.log"]).text
    assert "read: all 20000 lines; 19" in text and f"a.log:12346 > {CAUSE}" in text
    shown = prompt(model)
    assert "request 7777 took" in shown and "worker 4001 ended with status 1\n" in shown
    assert "status 0 [like this: 199 times]" in shown and len(shown) < 1200


def test_of_a_long_text_the_best_lines_and_the_errors_are_read(gateway, model):
    text = prose(3000).split("\n")
    text[1000], text[2000] = "The invoices are archived in Kassel.", CAUSE
    gateway.put("a.txt", "\n".join(text))
    model.play(then=answering("In Kassel.\n> archived in Kassel"))
    result = ask(gateway, "Where is an invoice archived?", files=["a.txt"])
    assert re.search(r"read: only \d+ of 3000 lines, the best matches", result.text)
    assert "a.txt:1001 > The invoices" in result.text
    assert CAUSE in prompt(model) and text[999] in prompt(model) and len(prompt(model)) < 3500


def test_a_function_is_read_whole_and_a_hunk_with_its_file(gateway, model):
    fillers = "".join(f"def g{n}(x):\n    return x * {n}\n\n" for n in range(900))
    body = "".join(f"    y{n} = 1\n" for n in range(30))
    gateway.put("src/a.py", f"{fillers}def price(x):\n{body}    return discount\n\n{fillers}")
    gateway.put(
        "a.diff",
        "--- a/shop.c\n+++ b/shop.c\n@@ -1 +1,900 @@\n"
        + prose(900).replace("The", "+The")
        + "+discount\n",
    )
    model.play(then=answering("There.\n> discount"))
    ask(gateway, "Where is the discount?", files=["src/**/*.py", "a.diff"])
    assert "def price(x):\n    y0 = 1" in prompt(model) and "+++ b/shop.c" in prompt(model)


def test_without_a_quotation_the_next_best_lines_are_read(gateway, model):
    gateway.put("a.txt", prose(3000))
    model.play(says("search"), says("It does not say."), says("There.\n> kept in the cellar"))
    assert "answer: There." in ask(gateway, "What is in the cellar?", files=["a.txt"]).text
    assert prompt(model, 1) != prompt(model, 2)
    model.play(says("search"), says("A guess."), then=says("Another."))
    text = ask(gateway, "What is kept?", files=["a.txt"]).text
    assert "no quotation backs the answer\nanswer: A guess." in text


def test_a_question_about_the_whole_is_read_in_parts_and_combined(gateway, model):
    gateway.put("a.txt", prose(400))
    model.play(then=answering("Entries.\n> The entry qaaaa", "all"))
    result = ask(gateway, "Summarise the entries", files=["a.txt"])
    assert "read: all 400 lines" in result.text and "a.txt:1 > The entry qaaaa" in result.text
    read = "".join(prompt(model, n) for n in range(1, len(model.requests) - 1))
    assert all(line in read for line in prose(400).splitlines())
    assert "Part 3: Entries." in prompt(model)


def test_an_answer_from_a_part_never_passes_for_one_about_the_whole(gateway, model):
    gateway.configure(limits={"reading_tokens": 2000})
    gateway.put("a.txt", prose(3000))
    model.play(then=says("Entries."))
    result = ask(gateway, "Fasse die Entries zusammen", files=["a.txt"], whole=True)
    assert "so the answer is not about the whole" in result.text


def test_one_long_line_is_read_in_pieces(gateway, model):
    gateway.put("a.json", prose(3000).replace("\n", " ") + "the needle is here")
    model.play(then=answering("Here.\n> the needle is here"))
    text = ask(gateway, "Where is the needle?", files=["a.json"]).text
    assert "a.json:1 > " in text and "read: all" not in text


def test_a_command_changes_nothing_and_its_output_is_kept_outside_the_project(gateway, model):
    gateway.set_secrets(KEY="hunter2hunter2")
    file = gateway.put("kept", "hunter2hunter2\n")
    model.play(says(f"The pool.\n> {CAUSE}"))
    result = ask(
        gateway,
        output_of=f"cat kept; rm kept; touch new; printf '\\e[31m{CAUSE}\\e[0m\\n' >&2; exit 2",
    )
    assert (
        result.state == "done"
        and "\nexit 2\n" in result.text
        and f"output:2 > {CAUSE}" in result.text
    )
    assert list(gateway.root.iterdir()) == [file] and "hunter2" not in prompt(model)
    assert CAUSE in gateway.ok("job_result", job_id=result.job, show="output")


def test_a_crash_neither_runs_the_command_nor_reads_a_part_again(gateway, model):
    gateway.put("a.txt", prose(400))
    model.play(says("all"), says("One."), says("Two.").after(60), then=says("More."))
    job = ask(gateway, "Sum up the entries", output_of="date +%N; cat a.txt", wait_seconds=0).job
    until(lambda: len(model.requests) == 3)
    gateway.kill()
    assert "read: all 401 lines" in gateway.ok("job_result", job_id=job)
    assert prompt(model, 2) == prompt(model, 3) and "Part 1: One." in prompt(model)


def test_a_request_that_is_too_long_is_halved(gateway, model):
    gateway.put("a.txt", prose(80))
    refusal = Status(
        400,
        {
            "error": {
                "type": "exceed_context_size_error",
                "message": "exceeds the available context size",
            }
        },
    )
    model.play(then=lambda asked: refusal if len(str(asked)) > 4000 else says("Entries."))
    assert "read: all 80 lines" in ask(gateway, "Worum geht es?", files=["a.txt"]).text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_standard_input_and_files_read_alike_however_they_are_saved(gateway, model, encoding):
    saved = "Start\r\nFehler: Größe überschritten".encode(encoding)
    gateway.put("input", saved)
    model.play(then=says("Zu groß.\n> Größe überschritten"))
    for arguments in [], ["--file", "input"]:
        done = gateway.cli("ask", "Warum?", *arguments, input=saved, text=False)
        assert done.returncode == 0 and "input:2 > Fehler: Größe" in done.stdout.decode()
    assert prompt(model, 0) == prompt(model, 1)


@pytest.mark.parametrize(
    "saved",
    [
        "\0" * 9000 + "Start\nFehler: Größe überschritten\0\n",
        "10%\r50%\r100%\r\r\nFehler: Größe überschritten\n",
        "Start\nFehler: Gro\u0308ße\u00a0u\u0308berschritten\n",
    ],
    ids=["rotated", "progress bar", "other accents and spaces"],
)
def test_a_quotation_has_the_line_that_an_editor_shows(gateway, model, saved):
    gateway.put("input", saved)
    model.play(then=says("Zu groß.\n> Größe überschritten"))
    for arguments in [], ["--file", "input"], ["--file", "input:2-2"]:
        done = gateway.cli("ask", "Warum?", *arguments, input=saved.encode(), text=False)
        assert "input:2 > Fehler: Gr" in done.stdout.decode()


@pytest.mark.parametrize("reply", [f"It is empty.\n> {CAUSE}", "It cannot open ledger.db."])
def test_of_a_long_line_the_quoted_part_is_shown(gateway, model, reply):
    gateway.put("a.log", "a field, " * 50 + CAUSE)
    model.play(says(reply))
    assert re.search(rf"a\.log:1 > ….*{CAUSE}", ask(gateway, files=["a.log"]).text)


def test_what_cannot_be_read_is_named(gateway, model):
    gateway.put("a.bin", b"\0\1\2")
    gateway.put(".env", "A=1\n")
    assert "give 'files' or 'output_of'" in ask(gateway).text
    assert "in 'files': " in ask(gateway, files=["absent.log"]).text
    assert "in 'files': " in ask(gateway, files=[".env"]).text
    assert "no file matches" in ask(gateway, files=["*.log"]).text
    assert "binary" in ask(gateway, files=["a.bin"]).text
    assert "printed nothing" in ask(gateway, output_of="true").text
    assert "2>&1" in gateway.cli("ask", "Why?", input="").stderr
    assert not model.requests


def test_a_reading_can_be_queued_as_a_busy_gateway_advises(gateway, model):
    gateway.put("a.log", f"{CAUSE}\n")
    model.play(says("Done.").after(go := threading.Event()), then=says(f"Empty.\n> {CAUSE}"))
    gateway.delegate(background=True)
    until(lambda: model.requests)
    assert "pass background: true" in ask(gateway, files=["a.log"]).text
    job = ask(gateway, files=["a.log"], background=True).job
    go.set()
    assert f"a.log:1 > {CAUSE}" in gateway.ok("job_result", job_id=job)


def test_clients_are_told_that_it_only_reads(gateway):
    tools = gateway.rpc("tools/list", path="/mcp/delegate")["result"]["tools"]
    reading = {tool["name"] for tool in tools if tool["annotations"].get("readOnlyHint")}
    assert {"delegate_reading", "locate"} <= reading
