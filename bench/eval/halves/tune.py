"""The half on which Geselle is tuned."""

import json

from ..package import (
    PYTEST,
    PYTEST_FAILURE,
    Module,
    Package,
    c_probe,
    from_debian,
    from_npm,
    from_pypi,
    javascript_probe,
    python_probe,
)
from ..recipes import Recipe

WORDS = ["red_fox", "BigBadWolf", "owner_id", "two old mice", "Straße-café", "sheep", "XMLFile"]
INFLECTIONS = "camelize humanize parameterize pluralize singularize tableize titleize underscore"
INFLECTION = Package(
    from_pypi,
    "inflection",
    "0.5.1",
    "1a29730d366e996aaacffb2f1f1cb9593dc38e2ddd30c91250c6dde09ea9b417",
    suite=f"{PYTEST} --doctest-modules inflection test_inflection.py",
    probe=python_probe(
        "from inflection import *",
        [f"{function}({word!r})" for function in INFLECTIONS.split() for word in WORDS]
        + [f"camelize({word!r}, False)" for word in WORDS]
        + [f"ordinalize({number})" for number in range(-24, 125)],
    ),
    failure=PYTEST_FAILURE,
)

DATES = [
    "2031-07-19",
    "20310719",
    "2031-200",
    "2031200",
    "2031-W07-3",
    "2026W537",
    "2031-W07",
    "2031-07",
    "2031",
    "20",
]
SPANS = [f"parse_duration({text!r})" for text in ("P1Y2M3D", "P11M", "-P2Y", "P1MT5H", "P40D")]
ISODATE = Package(
    from_pypi,
    "isodate",
    "0.7.2",
    "4cd1aa0f43ca76f4a6c6c0292a85f40b35ec2e43e315b59f06e6d32171a953e6",
    suite=f"{PYTEST} -o pythonpath=src",
    probe=python_probe(
        "import sys; sys.path.insert(0, 'src'); from datetime import date; from isodate import *",
        [f"parse_date({text!r})" for text in DATES]
        + [f"date(2032, {m}, 29) {sign} {a}" for m in (1, 2, 12) for sign in "+-" for a in SPANS]
        + [f"{a} {sign} {b}" for a in SPANS for sign in ("+", "-", "==", "!=") for b in SPANS]
        + [form.format(a) for a in SPANS for form in ("str({})", "-{}", "{} * 3")]
        + [f"{a}.totimedelta({end}=date(2031, 3, 5))" for a in SPANS for end in ("start", "end")]
        + [f"str(parse_time({text!r}))" for text in ("10:20Z", "102030-0330", "10+01", "10:20")],
    ),
    failure=PYTEST_FAILURE,
)

V4 = ["'10.1.2.3'", "'172.20.0.255'", "'8.8.4.4'", "'127.0.0.1'", "'203.0.113.77'"]
V6 = ["'::1'", "'fe80::2:1'", "'2001:db8::'", "'1:2:3:4:5:6:7:8'", "'::ffff:10.1.2.3'"]
MOCHA = "mocha --reporter dot --timeout 0"
IP = Package(
    from_npm,
    "ip",
    "1.1.5",
    "a8f688da4c42c598ef772c608103fdf1ea0abec15ba082456fba2bdc32224259",
    suite=f"{MOCHA} test/api-test.js",
    probe=javascript_probe(
        "const ip = require('./lib/ip.js')",
        [f"ip.{name}({a})" for name in ("not", "isPrivate", "isLoopback") for a in V4 + V6]
        + [f"ip.toString(ip.toBuffer({a}))" for a in V4 + V6]
        + [f"ip.{f}({a}, {b})" for f in ("or", "mask", "isEqual") for a in V4 + V6 for b in V4[:2]]
        + [f"ip.fromLong(ip.toLong({a}))" for a in V4]
        + [f"ip.fromPrefixLen({length})" for length in (0, 7, 8, 21, 32, 33, 64)]
        + [f"ip.{f}('10.1.2.77/{n}')" for f in ("cidr", "cidrSubnet") for n in (9, 30, 31, 32)],
    ),
    failure=r"^  1\) (.+):$",
)

DOCUMENTS = ['{"a": [1, {"b": null}], "c": "d"}', "[]", "[1, 2", '"\\u00fF\\n"', '"\\u00g0"']
DOCUMENTS += ['"\\u09aA"', '"\\q"', "{]", "[[[-1.5e3]]]", '{"a": 1}}', "a: b\tc", '["x" "y', "[~]"]
JSMN = Package(
    from_debian,
    "jsmn",
    "1.1.0",
    "5f0913a10657fe7ec8d5794ccf00a01000e3e1f2f1e1f143c34a0f7b47edcb38",
    suite="make -s test",
    probe=c_probe(
        """#include <string.h>
        #include "jsmn.h"
        long digest(const char *text, unsigned room) {
            jsmn_parser parser; jsmntok_t t[16]; jsmn_init(&parser);
            long count = jsmn_parse(&parser, text, strlen(text), room ? t : NULL, room);
            long sum = count;
            for (int i = 0; room && i < count; i++)
                sum = (sum * 31 + t[i].type + 5 * t[i].start + 71 * t[i].end
                       + 997 * t[i].size) % 999983;
            return sum;
        }""",
        [f"digest({json.dumps(text)}, {room})" for text in DOCUMENTS for room in (0, 2, 16)],
    ),
    failure=r"^FAILED: (.+) \(at",
    changes={".gitignore": "test/test_*\n"},
)


def isodate(name: str, tests: str) -> Module:
    tests = f"tests/test_{tests}.py"
    return Module(ISODATE, f"src/isodate/{name}.py", f"{ISODATE.suite} {tests}", tests)


INFLECT = Module(
    INFLECTION, "inflection/__init__.py", f"{PYTEST} test_inflection.py", "test_inflection.py"
)
DURATION, ISODATES = isodate("duration", "duration"), isodate("isodates", "date")
ISOTIME, ZONES = isodate("isotime", "time"), isodate("isotzinfo", "time")
ADDRESSES = Module(IP, "lib/ip.js", IP.suite, "test/api-test.js")
PARSER = Module(JSMN, "jsmn.h", "make -s test")

FAILS = "The test {test} fails. Find the bug in {path} and fix it."
FAILS_DE = "Der Test {test} schlägt fehl. Bitte behebe den Fehler in {path}."
SYMPTOM = "`{case}` gives {actual}, but it should give {expected}. Fix that."
SYMPTOM_DE = "`{case}` liefert {actual} statt {expected}. Bitte korrigieren."
BROKEN = "Some tests broke after a recent change to {path}. Make them pass again."
NAMED = "There is a bug in {function}() in {path}. Fix it."
WRITE = "Implement {function}() in {path}. Its body is only a stub at the moment."
WRITE_DE = "In {path} fehlt der Rumpf von {function}(). Schreibe ihn so, dass die Tests bestehen."
TEST = "Write unit tests for {function}() of {module} in the new file {path}. Use {runner}."
TEST_DE = "Schreibe in {path} Tests (mit pytest) für die Funktion {function}() aus {module}."
LINT = "Fix the {rule} findings in {path} without changing what the code does."
LINT_DE = "Der Linter meldet {rule} in {path}. Behebe das, ohne das Verhalten zu ändern."

RECIPES = [
    Recipe("bug-inflection-1", [INFLECT], SYMPTOM),
    Recipe("bug-inflection-2", [INFLECT], FAILS_DE, as_files=True),
    Recipe("bug-duration-1", [DURATION], FAILS),
    Recipe("bug-duration-2", [DURATION], NAMED),
    Recipe("bug-isodates-1", [ISODATES], SYMPTOM_DE),
    Recipe("bug-ip-1", [ADDRESSES], FAILS),
    Recipe("bug-ip-2", [ADDRESSES], SYMPTOM_DE),
    Recipe("bug-ip-3", [ADDRESSES], BROKEN, as_files=True),
    Recipe("bug-jsmn-1", [PARSER], FAILS, as_files=True),
    Recipe("bug-jsmn-2", [PARSER], NAMED),
    Recipe("rewrite-inflection", [INFLECT], WRITE),
    Recipe("rewrite-ip", [ADDRESSES], WRITE_DE),
    Recipe("rewrite-jsmn", [PARSER], WRITE),
    Recipe("tests-inflection", [INFLECT], TEST_DE),
    Recipe("tests-isodates", [ISODATES], TEST.replace("{runner}", "pytest")),
    Recipe("tests-ip", [ADDRESSES], TEST.replace("{runner}", "mocha and Node's assert")),
    Recipe("lint-inflection", [INFLECT], LINT),
    Recipe("lint-duration", [DURATION], LINT_DE),
    Recipe("lint-ip", [ADDRESSES], LINT),
    Recipe(
        "two-isodate-name",
        [ZONES, ISOTIME],
        "Benenne {old}() in {new}() um, in {path} und in {other}.",
        renamed=("build_tzinfo", "make_timezone"),
    ),
    Recipe(
        "two-isodate-bugs",
        [ISODATES, DURATION],
        "{path} and {other} each have a bug that breaks tests. Fix both.",
    ),
]
