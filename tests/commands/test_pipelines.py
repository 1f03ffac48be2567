"""A pipeline fails if one of its commands does, but not because its reader had read enough."""

import subprocess

import pytest

from support.shell import Master

PASSING = [
    "seq 200000 | grep -q 7",
    "seq 200000 | sort -n |& cat | head -1",
    "set -e; yes | head -1; echo ${PIPESTATUS[@]}",
    "if yes | grep -q y; then echo found; else exit 1; fi",
    "while :; do echo y; done | head -1 && echo next",
    "for ((i = 0; i < 2; i++)); do yes | head -1 || exit; done",
    'word="$(yes "a|b)" | head -1)" && echo "$word"',
    "first() { yes $1 | head -1; }; function second { yes | head -1; }; first a && second",
    "case b in a | b) yes | head -1 ;; (*) false ;; esac",
    "[[ a =~ a|b || x ]] && (( 1 | 2 )) && echo $((1 | 2)) ${x:-a|b} && yes | head -1",
    "cat <<-'E' | cat # it's | no pipe\n\ta | b '\n\tE\nyes 2>&1 \\\n |\n head -1",
    "echo 'a | b' a\\|b $'\\' | c' `echo d | cat` >| out; cat out <(yes | head -1) | cat",
    "list=(a '|' b); { yes ${list[1]}; } | (head -1)",
    "sleep 5 & jobs -p | xargs kill",
    "(false | cat || true) && ! false",
    "! seq 200000 | grep -q x",
]
FAILING = {
    "false | cat": 1,
    "(seq 200000 | head -1; exit 3) | cat": 3,
    "seq 200000 | grep -q 7 && exit 4": 4,
    "false | cat && echo never": 1,
    "! seq 200000 | grep -q 7": 1,
    "(set -e; false; echo never) | cat": 1,
    "echo | (kill -PIPE $BASHPID)": 141,
    "yes | | head": 2,
    "echo 'open | head": 2,
}


@pytest.fixture
def master(gateway):
    return Master(gateway)


def test_a_line_does_what_it_does_in_a_terminal(gateway, master):
    for line in PASSING:
        terminal = subprocess.run(
            ["bash", "-c", line], cwd=gateway.folder, capture_output=True, text=True, check=True
        )
        result = master.shell(line)
        assert result.state == "done", (line, result.text)
        assert result.text.partition("output:\n")[2] == terminal.stdout.strip().replace("141", "0")


def test_a_failure_anywhere_in_a_pipeline_counts(master):
    for line, status in FAILING.items():
        text = master.shell(line).text
        assert f"\nexit {status}," in text and "output:\nnever" not in text, (line, text)
