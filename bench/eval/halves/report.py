"""The half that is published. Whoever tunes Geselle should read neither it nor its transcripts."""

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

NUMBERS = (-3, 2, 4.5, 7, 12)
BITS = ["Bits('10110')", "Bits(300)", "Bits(5, 8)", "Bits([True, False])", "Bits('0x1f')"]
BIT_FORMS = "{}.as_hex() {}.as_list() {}.as_bytes() {}[1] {}[1:3] {}<<2 {}>>1 {}|Bits(9) {}&Bits(9)"
FORMATS = ["'{} and {}'", "'a {0:>4d} {x!r}'", "'{{x}} {y.z:.2f}!'", "'plain'", "'{}{k}{!s:3}'"]
FORMAT_FUNCTIONS = (
    "split_format_str infer_positional_format_args get_format_args tokenize_format_str"
)
LIST_CALLS = "pop() pop(0) pop(40) pop(-2) insert(3,0) insert(77,0) reverse() count(4) index(50)"
BOLTONS = Package(
    from_pypi,
    "boltons",
    "24.1.0",
    "4a49b7d57ee055b83a458c8682a2a6f199d263a8aa517098bda9bab813554b87",
    # The tests of its other modules, which import none of these, wait for sockets and timers.
    suite=f"{PYTEST} --doctest-modules "
    + " ".join(
        f"boltons/{name}utils.py tests/test_{name}utils.py"
        for name in ("math", "format", "list", "queue", "named")
    ),
    probe=python_probe(
        "from boltons.mathutils import *; from boltons.formatutils import *\n"
        "from boltons.formatutils import split_format_str\n"
        "from boltons.listutils import *; from boltons.namedutils import *\n"
        "def barrels(n):\n"
        "    made = BarrelList(); made._size_factor = 2\n"
        "    for i in range(n): made.insert(i, i)\n"
        "    return made",
        [f"{f}({x}, [9, -5, 2, 7])" for f in ("ceil", "floor") for x in NUMBERS]
        + [f"clamp({x}, 2, {upper})" for x in NUMBERS for upper in (1, 2, 7)]
        + [form.format(bits) for form in BIT_FORMS.split() for bits in BITS]
        + [f"{f}({text})" for f in FORMAT_FUNCTIONS.split() for text in FORMATS]
        + [f"(b := barrels(90)).{call}, len(b), b[3], b[-2]" for call in LIST_CALLS.split()]
        + [f"list(barrels(90)[{part}])" for part in ("3:7", "-3:", ":2", "5:50:20")]
        + [
            f"{f}('Point', {names!r}, rename={rename})(1, 2)"
            for f in ("namedtuple", "namedlist")
            for names in ("x y", "x, x", "x _y", "x 1y", "x def")
            for rename in (False, True)
        ],
    ),
    failure=PYTEST_FAILURE,
)

MAPS = ["{}", "{'a': 1, 'b': 2, 'c': 3}", "{'a': {'b': {'c': 4}}, 'z': {}}"]
MAP_FORMS = [
    "merge({}, dict(a=9))",
    "merge([{}, dict(q=9)])",
    "merge_with(list, {}, dict(a=9))",
    "merge_with(len, [{}, dict(a=9)])",
    "valmap(str, {})",
    "keymap(str.upper, {})",
    "valfilter(lambda v: v != 2, {})",
    "keyfilter(lambda k: k > 'a', {})",
    "itemfilter(lambda i: i[0] < 'c', {})",
    "assoc({}, 'a', 0)",
    "dissoc({}, 'a')",
    "dissoc({}, 'a', 'b', 'y')",
    "assoc_in({}, ['z', 'y'], 0)",
    "update_in({}, ['z', 'y', 'x'], str, 5)",
    "get_in(['a', 'b'], {}, 7)",
    "get_in(['a', 'b'], {}, no_default=True)",
]
TOOLZ = Package(
    from_pypi,
    "toolz",
    "1.0.0",
    "2c86e3d9a04798ac556793bced838816296a2f085017664e4995cb40a1047a02",
    suite=f"{PYTEST} --doctest-modules toolz/dicttoolz.py toolz/tests",
    probe=python_probe("from toolz import *", [f.format(each) for f in MAP_FORMS for each in MAPS]),
    failure=PYTEST_FAILURE,
)

# tape prints a line for every assertion that holds.
TAPE_SCRIPT = """#!/bin/sh
# Runs the given tests, and shows only the first failures.
report=$(tape "$@") && exit
echo "$report" | awk '/^# /{name=$0} /^not ok/ && ++failed<=2 {print name; left=7} left-->0'
exit 1
"""
TAPE_FAILURE = r"^# (.+)\nnot ok"

VALUES = ["[1, [2, -3], {a: 4}]", "{a: {b: [5, 6]}, c: null}", "{d: new Date(0), e: []}", "7"]
WALKS = [
    "paths()",
    "nodes()",
    "clone()",
    "get(['a', 'b', 1])",
    "has(['a', 'b'])",
    "has([1, 2])",
    "reduce(function (n, x) { return this.isLeaf ? n + 1 : n }, 0)",
    "map(function (x) { if (typeof x === 'number') this.update(x * 2) })",
    "map(function (x) { if (x < 0) this.remove() })",
    "map(function (x) { if (x === 5) this.delete() })",
    "reduce(function (s) { return s + this.level + +this.isRoot + +this.notLeaf }, '')",
]
TRAVERSE = Package(
    from_npm,
    "traverse",
    "0.6.8",
    "9eb83109cb873c03137e732c95dfb04251b02fe409b8cefbe69a9bc7a3647942",
    suite="sh check.sh test/*.js",
    probe=javascript_probe(
        "const traverse = require('./index.js')",
        [f"traverse({value}).{walk}" for walk in WALKS for value in VALUES]
        + [f"(o = {value}, traverse(o).set(['x', 'y'], 1), o)" for value in VALUES[:3]],
    ),
    failure=TAPE_FAILURE,
    changes={"check.sh": TAPE_SCRIPT, "test/has.js": None},  # which needs a further package
)

URIS = [
    "'HTTP://Example.org:80/a/./b/../c?q=%7e#top'",
    "'//me@010.001.002.003:81/x'",
    "'ws://[2001:0DB8:0:0::0001]:90/'",
    "'//[fe80::a%25eth0]'",
    "'../up/a b'",
    "'urn:isbn:123'",
    "'?only'",
]
FAST_URI = Package(
    from_npm,
    "fast-uri",
    "3.0.6",
    "8c7120461dab066f21379551862b380fadb724ec90c4a149181079a05bf1e81c",
    suite="sh check.sh test/*.js",
    probe=javascript_probe(
        "const uri = require('./index.js')",
        [f"uri.normalize({text})" for text in URIS]
        + [f"uri.resolve('http://example.org/p/q/r?s', {text})" for text in URIS]
        + [f"uri.parse({text})" for text in URIS]
        + [f"uri.equal({text}, uri.parse({other}))" for text in URIS for other in URIS[:2]],
    ),
    failure=TAPE_FAILURE,
    changes={"check.sh": TAPE_SCRIPT}
    # These need further packages.
    | dict.fromkeys(["test/ajv.test.js", "test/compatibility.test.js", "eslint.config.js"]),
)

QR_LIBRARY = "bitstream.c mask.c mmask.c mqrspec.c qrencode.c qrinput.c qrspec.c rsecc.c split.c"
QR_CONFIG = """#define WITH_TESTS 1
#define STATIC_IN_RELEASE
#define HAVE_STRDUP 1
#define MAJOR_VERSION 4
#define MINOR_VERSION 1
#define MICRO_VERSION 1
#define VERSION "4.1.1"
"""
QR_SCRIPT = f"""#!/bin/sh
# Builds and runs tests/test_NAME.c for each NAME, and shows only the first failures.
set -e
top=$PWD
cd "$(mktemp -d)"
for file in {QR_LIBRARY} \\
    tests/common.c tests/decoder.c tests/datachunk.c tests/rsecc_decoder.c; do
    cc -DHAVE_CONFIG_H -Werror=implicit-function-declaration -c "$top/$file"
done
for name; do
    cc -DHAVE_CONFIG_H -w -o test "$top/tests/test_$name.c" ./*.o
    (cd "$top/tests" && "$OLDPWD/test") >log 2>&1 && continue
    echo "test_$name failed"
    grep -v '^ok' log | tail -n 12 | cut -c -200
    exit 1
done
"""
QR_TEXTS = ["0123456789", "HELLO WORLD", "Hello, 12345678901234 WORLD", "a1B2", "AB12345678cd", "7"]
QRENCODE = Package(
    from_debian,
    "qrencode",
    "4.1.1",
    "e455d9732f8041cf5b9c388e345a641fd15707860f928e94507b1961256a6923",
    # Without test_monkey and test_qrencode, which take many seconds.
    suite="sh check.sh bitstream estimatebit qrinput qrspec split mask mqrspec mmask",
    probe=c_probe(
        """#include "qrencode.h"
        long digest(QRcode *code) {
            long sum = 0;
            for (int i = 0; code && i < code->width * code->width; i++)
                sum = (sum * 31 + code->data[i]) % 999983;
            return sum;
        }""",
        [
            f'digest(QRcode_encodeString{micro}("{text}", {version}, {level}, QR_MODE_8, {cased}))'
            for text in QR_TEXTS
            for micro, version in (("", 0), ("", 7), ("MQR", 2), ("MQR", 4))
            for level, cased in ((0, 1), (1, 0), (3, 1))
        ],
        f"-DHAVE_CONFIG_H {QR_LIBRARY}",
    ),
    failure=r"^not ok \d+ (\w+)",
    changes={"config.h": QR_CONFIG, "check.sh": QR_SCRIPT},
)


def boltons(name: str) -> Module:
    tests = f"tests/test_{name}.py"
    return Module(BOLTONS, f"boltons/{name}.py", f"{PYTEST} {tests}", tests)


def qrencode(path: str) -> Module:
    return Module(QRENCODE, path, f"sh check.sh {path[:-2]}")


MATHS, FORMATTING = boltons("mathutils"), boltons("formatutils")
LISTS, NAMED_TUPLES = boltons("listutils"), boltons("namedutils")
DICT_TESTS = "toolz/tests/test_dicttoolz.py"
DICTS = Module(TOOLZ, "toolz/dicttoolz.py", f"{PYTEST} {DICT_TESTS}", DICT_TESTS)
WALKER = Module(TRAVERSE, "index.js", TRAVERSE.suite)
URI = Module(FAST_URI, "index.js", FAST_URI.suite)
URI_HELPERS = Module(FAST_URI, "lib/utils.js", FAST_URI.suite)
URI_EQUAL = Module(FAST_URI, "index.js", "sh check.sh test/equal.test.js", "test/equal.test.js")
BITSTREAM, MASK, SPLIT = qrencode("bitstream.c"), qrencode("mask.c"), qrencode("split.c")

RED = "CI is red on {test}. The cause is somewhere in {path}; please repair it."
RED_DE = "Seit dem letzten Commit ist {test} rot. Die Ursache steckt in {path}, repariere sie."
REPORTED = "A user reports that {case} comes out as {actual}. Expected: {expected}. Track it down."
REPORTED_DE = "Fehlermeldung eines Nutzers: {case} ergibt {actual}, richtig wäre {expected}."
REGRESSION = "We have a regression in {path}. Get the suite green, and leave the tests as they are."
REGRESSION_DE = "Irgendwo in {path} hat sich ein Fehler eingeschlichen, siehe z.B. die Testausgabe."
SUSPECT = "`{function}` misbehaves, probably a one-line slip. Correct it."
LOST = "The code of `{function}` got lost in a merge. Restore it so that it works as before."
LOST_DE = "`{function}` ist noch nicht implementiert. Ergänze die Implementierung in {path}."
COVER = "`{function}` in {module} has no coverage. Add {path} with a few pytest cases for it."
COVER_DE = "Für `{function}` ({module}) gibt es keine Tests. Lege {path} mit pytest-Fällen an."
COVER_TAPE = "Cover `{function}` from {module} with a few tape tests, in {path}."
CLEAN = (
    "We are turning on the lint rule {rule}. Bring {path} in line; behaviour must stay the same."
)
CLEAN_DE = "{path} verstößt gegen die Regel {rule}. Räum die Stellen auf, die Logik bleibt gleich."

RECIPES = [
    Recipe("bug-mathutils-1", [MATHS], REPORTED),
    Recipe("bug-mathutils-2", [MATHS], RED_DE, as_files=True),
    Recipe("bug-formatutils-1", [FORMATTING], RED),
    Recipe("bug-listutils-1", [LISTS], SUSPECT),
    Recipe("bug-namedutils-1", [NAMED_TUPLES], REGRESSION, as_files=True),
    Recipe("bug-dicttoolz-1", [DICTS], REPORTED_DE),
    Recipe("bug-dicttoolz-2", [DICTS], RED),
    Recipe("bug-traverse-1", [WALKER], REPORTED),
    Recipe("bug-traverse-2", [WALKER], RED_DE),
    Recipe("bug-uri-1", [URI], RED, as_files=True),
    Recipe("bug-uri-2", [URI_HELPERS], REPORTED_DE),
    Recipe("bug-uri-3", [URI_HELPERS], SUSPECT),
    Recipe("bug-bitstream-1", [BITSTREAM], RED),
    Recipe("bug-mask-1", [MASK], REGRESSION_DE, as_files=True),
    Recipe("bug-split-1", [SPLIT], SUSPECT),
    Recipe("rewrite-mathutils", [MATHS], LOST),
    Recipe("rewrite-dicttoolz", [DICTS], LOST_DE),
    Recipe("rewrite-traverse", [WALKER], LOST),
    Recipe("rewrite-uri", [URI_HELPERS], LOST),
    Recipe("rewrite-bitstream", [BITSTREAM], LOST_DE),
    Recipe("tests-formatutils", [FORMATTING], COVER_DE),
    Recipe("tests-dicttoolz", [DICTS], COVER),
    Recipe("tests-uri", [URI_EQUAL], COVER_TAPE),
    Recipe("lint-formatutils", [FORMATTING], CLEAN),
    Recipe("lint-listutils", [LISTS], CLEAN_DE),
    Recipe("lint-traverse", [WALKER], CLEAN),
    Recipe("lint-uri", [URI], CLEAN),
    Recipe(
        "two-uri-name",
        [URI_HELPERS, URI],
        "`{old}` should be called `{new}` from now on. Update the definition and every use.",
        renamed=("recomposeAuthority", "buildAuthority"),
    ),
    Recipe(
        "two-bitstream-name",
        [BITSTREAM, qrencode("bitstream.h")],
        "`{old}` soll künftig `{new}` heißen. Die Tests sind schon angepasst.",
        renamed=("BitStream_newWithBits", "BitStream_fromBits"),
    ),
    Recipe(
        "two-boltons-bugs",
        [MATHS, FORMATTING],
        "A bad merge left one mistake in {path} and another in {other}. Undo the damage.",
    ),
]
