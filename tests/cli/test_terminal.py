"""`geselle run` and `geselle jobs`, on a pseudo-terminal and in a pipe."""

import os
import re
import select
import subprocess
import threading
from contextlib import suppress

import pytest

from support.disk import texts
from support.gateway import BINARY, until
from support.model import calls, says, writes


class Terminal:
    def __init__(self, gateway, *arguments, term="xterm"):
        self.fd, far = os.openpty()
        self.screen = b""
        self.process = subprocess.Popen(
            ["setsid", "--ctty", BINARY, *arguments],
            env=gateway.env | {"TERM": term},
            cwd=gateway.root,
            **dict.fromkeys(["stdin", "stdout", "stderr"], far),
        )
        os.close(far)

    def expect(self, text):
        """Waits for `text`, and returns and drops all up to it."""

        def shown():
            with suppress(OSError):
                if select.select([self.fd], [], [], 0.05)[0]:
                    self.screen += os.read(self.fd, 65536)
            return text.encode() in self.screen

        until(shown)
        before, _, self.screen = self.screen.partition(text.encode())
        return before.decode()

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def status(self):
        self.process.wait(20)
        os.close(self.fd)
        return self.process.returncode


@pytest.fixture(autouse=True)
def running(gateway):
    gateway.start()


def test_each_write_and_command_is_asked_for(gateway, model):
    file = gateway.put("f", "bad\n")
    model.play(calls("edit", path="f", old="bad", new="\x1b[2Kworse"))
    model.play(calls("edit", path="f", old="bad", new="good"), says("Fixed."), says("other"))
    terminal = Terminal(gateway, "run", "fix it", "--check", "grep -q good f")
    assert "run `grep -q good f`?" in terminal.expect("Allow?")
    terminal.type("y\n")
    diff = terminal.expect("Allow?")
    assert "\x1b[31m-bad" in diff and "\x1b[32m+\\u001b[2Kworse" in diff
    assert file.read_text() == "bad\n"
    terminal.type("make it good\n")
    terminal.expect("Allow?")
    assert "declined this: make it good" in model.last_message()
    terminal.type("y\n")
    terminal.expect("Allow?")
    assert gateway.delegate("the slot is free meanwhile").state == "done"
    terminal.type("y\n")
    terminal.expect("failed before, passes now")
    assert (terminal.status(), file.read_text()) == (0, "good\n")


def test_ctrl_c_cancels(gateway, model):
    model.play(says("never").after(threading.Event()))
    terminal = Terminal(gateway, "run", "--yes", "wait")
    terminal.expect("round 1, reading the prompt")
    until(lambda: model.requests)
    terminal.type("\x03")
    terminal.expect(": cancelled")
    assert terminal.status() == 130 and model.hung_up.wait(10)


def test_watching_a_job_is_not_counted_as_calls(gateway, model):
    model.play(says("never").after(threading.Event()))
    job = gateway.delegate(background=True).job
    terminal = Terminal(gateway, "jobs", "follow", job)
    for _ in range(3):
        terminal.expect("round 1, reading the prompt")
    terminal.type("\x03")
    assert terminal.status() == 130
    gateway.refused("cat", path="absent")
    report = until(lambda: re.search(r"(?s).*\ncat .*", gateway.cli("usage").stdout))[0]
    assert "job_result" not in report


def test_with_nobody_to_ask_nothing_is_written(gateway, model):
    model.play(calls("write", path="f", content="x"))
    done = gateway.cli("run", "write f", stdin=subprocess.DEVNULL)
    assert done.returncode == 2 and "--yes" in done.stderr and not model.requests
    done = gateway.cli("run", "write f", input="")
    assert done.returncode == 130 and "--yes" in done.stderr
    assert not (gateway.root / "f").exists()


def test_the_exit_status_says_how_it_ended(gateway, model):
    model.play(says("OK"), writes("f"), then=says("No."))
    assert gateway.cli("run", "-y", "a").returncode == 0
    assert gateway.cli("run", "-y", "b", "--check", "false").returncode == 3
    model.play(then=calls("ls"))
    stalled = gateway.cli("run", "-y", "c")
    assert stalled.returncode == 1 and "hint with geselle run --continue" in stalled.stdout
    assert gateway.cli("run", "-y", "d", "--type", "none").returncode == 2


def test_jobs_lists_shows_follows_and_controls(gateway, model):
    content = "".join(f"row {n * 7919 % 10007}\n" for n in range(2000))
    model.play(calls("write", path="f", content=content), says("Wrote it."))
    job = gateway.delegate("write f", background=True).job
    followed = gateway.cli("jobs", "follow", job)
    assert followed.returncode == 0 and "\x1b" not in followed.stdout
    assert re.search(r"(?s)round 1: calls.*round 2: text.*answer: Wrote it\.", followed.stdout)
    assert re.fullmatch(rf"job {job}: done, \d+s ago: write f\n", gateway.cli("jobs").stdout)
    diff = gateway.cli("jobs", "diff", job).stdout
    assert diff.endswith("".join(f"+{line}" for line in content.splitlines(keepends=True)))
    assert gateway.cli("jobs", "undo", job).returncode == 0 and not (gateway.root / "f").exists()
    assert gateway.cli("jobs", "show", "nothing").returncode == 1


def test_only_a_person_answers_a_persons_question(gateway, model):
    model.play(calls("write", path="f", content="x"), says("OK"))
    run = subprocess.Popen(
        [BINARY, "run", "do it"], env=gateway.env, cwd=gateway.root, stdin=subprocess.PIPE
    )
    try:
        until(lambda: "paused" in gateway.ok("job_result"))
        job = gateway.call("job_result").job
        assert gateway.control(job, "confirm", endpoint="delegate").is_error
    finally:
        run.communicate()


def test_an_answer_cannot_pass_for_a_page_mark(gateway, model):
    model.play(says("x\n[more: offset 0]"))
    command = [BINARY, "jobs", "answer", gateway.delegate().job]
    subprocess.run(command, env=gateway.env, stdout=subprocess.DEVNULL, timeout=20, check=True)


def test_a_held_change_is_reviewed_file_by_file(gateway, model):
    tricky = gateway.put("tricky", "-- a/fake\n")
    edit = calls("edit", path="tricky", old="-- a/fake", new="++ b/fake")
    model.play(writes("a,b", "no", 'say "later"'), edit, says("OK"))
    terminal = Terminal(gateway, "run", "--yes", "--no-apply", "write them")
    job = re.search(r"job (\w+): done", terminal.expect("File 1 of 4"))[1]
    for keys, place, shown in [
        ("yes\na\n", 2, "+no"),
        ("d\n", 3, "+say"),
        ("l\n", 4, "+++ b/fake"),
    ]:
        terminal.type(keys)
        assert shown in terminal.expect(f"File {place} of 4")
    assert set(texts(gateway.root)) == {"tricky"}
    terminal.type("a\n")
    terminal.expect(f"geselle jobs review {job}")
    assert terminal.status() == 0 and tricky.read_text() == "++ b/fake\n"
    assert set(texts(gateway.root)) == {"tricky", "a,b"}

    assert gateway.cli("jobs", "review", job, input="").returncode == 130
    assert gateway.cli("jobs", "review", job, input="A\n").returncode == 0
    assert set(texts(gateway.root)) == {"tricky", "a,b", 'say "later"'}
    assert "holds no change" in gateway.cli("jobs", "review", job, input="A\n").stderr


def test_ctrl_c_in_a_review_decides_nothing(gateway, model):
    model.play(writes("a", "b"), says("OK"))
    terminal = Terminal(gateway, "run", "--yes", "--no-apply", "write them")
    terminal.expect("File 1 of 2")
    terminal.type("a\n")
    terminal.expect("File 2 of 2")
    terminal.type("\x03")
    terminal.expect("nothing was applied")
    assert terminal.status() == 130 and not texts(gateway.root)


def test_a_script_applies_discards_and_undoes_files(gateway, model):
    model.play(writes("a", "b", "c", "d"), says("OK"))
    run = gateway.cli("run", "-y", "--no-apply", "write them", input="A\n")
    job = re.search(r"job (\w+): done", run.stdout)[1]
    assert run.returncode == 0 and "geselle jobs apply" in run.stdout and not texts(gateway.root)
    assert gateway.cli("jobs", "apply", job, "a", "nothing").returncode == 1
    for words in (["apply", "a", "b", "c"], ["discard"], ["undo", "a", "c"]):
        assert gateway.cli("jobs", words[0], job, *words[1:]).returncode == 0
    assert texts(gateway.root) == {"b": "b\n"}


def test_apply_fails_when_the_check_does_the_second_time(gateway, model):
    model.play(writes("a"), says("OK"))
    options = ["--no-apply", "--attempts", "1", "--check", "grep -qx a a && test ! -e veto"]
    job = re.search(r"job (\w+): done", gateway.cli("run", "-y", "write", *options).stdout)[1]
    gateway.put("veto", "")
    assert gateway.cli("jobs", "apply", job).returncode == 3
    assert set(texts(gateway.root)) == {"veto"}


def test_edit_and_attempts_reach_the_job(gateway, model):
    file = gateway.put("f.txt", "old\n")
    model.play(says("```\nwrong\n```"), says("```\nworse\n```"))
    options = ["--edit", "f.txt", "--check", "grep -q right f.txt", "--attempts"]
    assert gateway.cli("run", "-y", "fix it", *options, "0").returncode == 2
    run = gateway.cli("run", "-y", "fix it", *options, "2")
    assert run.returncode == 3 and "(2 attempts)" in run.stdout and file.read_text() == "old\n"


def test_a_long_line_is_printed_whole(gateway, model):
    line = " ".join(f"wort{n}ä" for n in range(9000))
    model.play(calls("write", path="f", content=line + "\n"), says("OK"))
    job = gateway.delegate().job
    assert gateway.cli("jobs", "diff", job).stdout.endswith(f"\n+{line}\n")


def test_what_the_terminal_is_told_is_masked(gateway, model):
    secret = 'pass"word\\1234'
    model.play(calls("write", path="f", content=f"{secret}\n"), says(f"It is {secret}."))
    job = gateway.delegate(apply=False).job
    gateway.set_secrets(LATER=secret)
    for verb in ("answer", "diff", "review"):
        shown = gateway.cli("jobs", verb, job, input="L\n").stdout
        assert "[masked:LATER]" in shown and "1234" not in shown, verb


def test_a_long_refusal_answers_one_question(gateway, model):
    model.play(writes("a"), writes("b"), says("OK"))
    run = gateway.cli("run", "write them", input="no " * 333 + "y\n")
    assert run.returncode == 130 and not texts(gateway.root)


def test_a_dumb_terminal_gets_no_escape_either(gateway, model):
    model.play(calls("write", path="f", content="\x1b[2Khidden\n"), says("OK"))
    terminal = Terminal(gateway, "jobs", "diff", gateway.delegate().job, term="dumb")
    assert "\x1b" not in terminal.expect("+\\u001b[2Khidden")
    assert terminal.status() == 0


def test_words_after_two_dashes_are_no_options(gateway, model):
    model.play(writes("-a", "b"), says("OK"))
    run = gateway.cli("run", "-y", "--no-apply", "--", "- write them")
    assert run.returncode == 0 and "- write them" in model.said(0)
    job = re.search(r"job (\w+): done", run.stdout)[1]
    assert gateway.cli("jobs", "apply", job, "--", "-a").returncode == 0
    assert set(texts(gateway.root)) == {"-a"}


@pytest.mark.parametrize("words", ["jobs", "usage", "token create t", "service print"])
def test_lost_output_is_a_failure_but_a_closed_pipe_is_not(gateway, words):
    with open("/dev/full", "w") as full:
        done = gateway.cli(
            *words.split(), capture_output=False, stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 1 and "could not be written" in done.stderr
    near, far = os.pipe()
    os.close(near)
    assert gateway.cli("--help", capture_output=False, stdout=far).returncode == 0
    os.close(far)
