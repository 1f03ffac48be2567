"""The questions. A model wrote them and their answers, from the material."""

from ..halves.report import BOLTONS, QRENCODE, TOOLZ
from ..halves.tune import INFLECTION, ISODATE, JSMN
from .packages import MARKDOWN, OAUTHLIB, OLD_BOLTONS, OLD_ISODATE
from .reading import Material, Question

TESTS = "python -m pytest -v --tb=long"
TRACE = "python -m trace --trace"

ISODATE_LOG = Material(
    ISODATE,
    "test.log",
    f"sed -i 's/abs(usecs)/usecs/; s/days \\* 24/days * 42/' src/isodate/isostrf.py;"
    f" {TESTS} -o pythonpath=src > test.log",
)
ISODATE_DIFF = Material(
    ISODATE, "new.diff", "git diff --no-index old/src/isodate src/isodate > new.diff", OLD_ISODATE
)
MAKE_LOG = Material(
    JSMN, "make.log", "sed -i 's/<stdlib.h>/<stdlb.h>/' test/tests.c; make -d test > make.log 2>&1"
)
INFLECTION_TRACE = Material(
    INFLECTION,
    "trace.log",
    'echo \'import inflection as i; [i.pluralize("ox") for _ in range(9)]; i.ordinal("x")\' > r.py;'
    f" {TRACE} r.py > trace.log 2>&1",
)
MARKDOWN_SOURCE = Material(MARKDOWN, "markdown/**/*.py")

BOLTONS_LOG = Material(
    BOLTONS,
    "test.log",
    "sed -i 's/return min(max(x, lower), upper)/return max(max(x, lower), upper)/'"
    f" boltons/mathutils.py; {TESTS} tests/test_[c-m]*.py tests/test_urlutils.py > test.log",
)
BUILD_LOG = Material(
    QRENCODE,
    "build.log",
    "sed -i 's/bstream->datasize = DEFAULT_BUFSIZE/bstream->dataSize = DEFAULT_BUFSIZE/'"
    " bitstream.c; for f in qrinput.c qrspec.c bitstream.c split.c mask.c; do echo cc -c $f;"
    " cc -H -Wall -Wextra -Wpadded -DSTATIC_IN_RELEASE=static -fsyntax-only $f; done"
    " > build.log 2>&1",
)
TOOLZ_TRACE = Material(
    TOOLZ,
    "trace.log",
    "echo 'import toolz; toolz.frequencies(range(9000)); toolz.get(7, [1, 2])' > r.py;"
    f" {TRACE} r.py 2>&1 | tail -c 5000000 > trace.log",
)
IMPORT_LOG = Material(
    OAUTHLIB, "import.log", "python -v -c 'import oauthlib.oauth2, jwt' > import.log 2>&1"
)
BOLTONS_DIFF = Material(
    BOLTONS, "new.diff", "git diff --no-index old/boltons boltons > new.diff", OLD_BOLTONS
)
BOLTONS_SOURCE = Material(BOLTONS, "boltons/*.py")
OAUTHLIB_SOURCE = Material(OAUTHLIB, "oauthlib/**/*.py")
QRENCODE_SOURCE = Material(QRENCODE, "*.[ch]")

ROWS = {
    "tune": [
        (ISODATE_LOG, "How many tests fail?", [r"\b13\b"], "tail -1 test.log"),
        (ISODATE_LOG, "Which pytest version ran?", [r"8\.3\.4"], "head -5 test.log"),
        (MAKE_LOG, "Warum schlägt der Build fehl?", [r"stdlb\.h"], "grep -i -A3 error make.log"),
        (MAKE_LOG, "Which version of make is this?", [r"4\.3"], "head -3 make.log"),
        (
            ISODATE_DIFF,
            "Which parameter did parse_duration gain?",
            ["as_timedelta_if_possible"],
            "grep 'def parse_duration' new.diff",
        ),
        (
            INFLECTION_TRACE,
            "In which function does the run crash, and with what error?",
            ["ordinal", "ValueError"],
            "grep -A30 Traceback trace.log",
        ),
        (
            MARKDOWN_SOURCE,
            "What is the default tab length?",
            [r"\b4\b"],
            "grep -rn tab_length markdown",
        ),
        (
            MARKDOWN_SOURCE,
            "Which function turns a heading into a slug for its anchor?",
            ["slugify"],
            "grep -rn slug markdown",
        ),
        (
            MARKDOWN_SOURCE,
            "Welche Ausnahme wirft set_output_format bei einem unbekannten Format?",
            ["KeyError"],
            "grep -rh -A18 'def set_output_format' markdown",
        ),
    ],
    "report": [
        (
            BOLTONS_LOG,
            "Which tests fail?",
            ["clamp_examples", "clamp_transparent"],
            "grep FAILED test.log",
        ),
        (BOLTONS_LOG, "Wie viele Tests sind bestanden?", [r"\b364\b"], "tail -1 test.log"),
        (BOLTONS_LOG, "What did clamp(0) return?", [r"\binf"], "grep 'clamp(0)' test.log"),
        (BUILD_LOG, "Why does the build fail?", ["dataSize"], "grep -A3 error: build.log"),
        (
            BUILD_LOG,
            "In welcher Datei und Zeile steht der Fehler?",
            [r"bitstream\.c", r"\b46\b"],
            "grep error: build.log",
        ),
        (IMPORT_LOG, "Which module is missing?", ["jwt"], "grep -i error import.log"),
        (
            TOOLZ_TRACE,
            "What exception ends the run?",
            ["IndexError"],
            "grep -A30 Traceback trace.log",
        ),
        (
            TOOLZ_TRACE,
            "Which function of itertoolz was entered last?",
            [r"\bget\b"],
            "grep 'itertoolz, funcname' trace.log | tail -3",
        ),
        (
            TOOLZ_TRACE,
            "Wie oft wurde d[item] += 1 ausgeführt?",
            [r"\b9[.,]?000\b"],
            "grep -cF 'd[item] += 1' trace.log",
        ),
        (
            BOLTONS_DIFF,
            "What is new in the signature of iter_find_files?",
            ["max_depth"],
            "grep 'def iter_find_files' new.diff",
        ),
        (
            BOLTONS_DIFF,
            "Welchen neuen Parameter hat windowed?",
            [r"\bfill\b"],
            "grep 'def windowed' new.diff",
        ),
        (
            BOLTONS_DIFF,
            "Which class that derived from file was removed?",
            ["DummyFile"],
            "grep '^-class' new.diff",
        ),
        (
            BOLTONS_SOURCE,
            "How many items does an LRI cache hold by default?",
            [r"\b128\b"],
            "grep -n max_size -i boltons/cacheutils.py",
        ),
        (
            BOLTONS_SOURCE,
            "Which function formats a byte count for humans?",
            ["bytes2human"],
            "grep -rni human boltons",
        ),
        (
            BOLTONS_SOURCE,
            "Welchen Standardport hat das Schema gopher?",
            [r"\b70\b"],
            "grep -rn gopher boltons",
        ),
        (
            OAUTHLIB_SOURCE,
            "After how many seconds does a bearer token expire by default?",
            [r"\b3,?600\b"],
            "grep -rnE 'expires_in ?=' oauthlib",
        ),
        (
            OAUTHLIB_SOURCE,
            "Which environment variable allows OAuth without HTTPS?",
            ["OAUTHLIB_INSECURE_TRANSPORT"],
            "grep -rn environ oauthlib",
        ),
        (
            OAUTHLIB_SOURCE,
            "How long is a token from generate_token unless told otherwise?",
            [r"\b30\b"],
            "grep -rn 'def generate_token' oauthlib",
        ),
        (
            QRENCODE_SOURCE,
            "What is the highest QR version that is supported?",
            [r"\b40\b"],
            "grep -n VERSION_MAX *.h",
        ),
        (
            QRENCODE_SOURCE,
            "Welche Funktion wählt die beste Maske aus?",
            ["Mask_mask"],
            "grep -n -i -B12 bestmask mask.c",
        ),
    ],
}
TUNE, REPORT = (
    [Question(f"reading-{half}-{number:02}", *row) for number, row in enumerate(rows, 1)]
    for half, rows in ROWS.items()
)
