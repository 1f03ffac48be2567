#include "proof/tally.h"

#include "proof/pattern.h"
#include "proof/proof.h"

#define MAX_COUNT 10000000

/* The numbers of one summary, in the order of the letters that name them in `summaries`. */
static const char columns[] = "tpfsu"; /* total, passed, failed, skipped, unloaded */
enum {
	TOTAL,
	PASSED,
	FAILED,
	SKIPPED,
	UNLOADED,
	COLUMN_COUNT
};

/* An optional number somewhere in the rest of the line. */
#define ANY(group, before, after) "(?=(?:.*?" before "(?<" group ">\\d+)" after ")?)"

/*
 * A group's first letter is its column, and groups of one column add up. Where there is a total,
 * the tests that passed are what is left of it.
 */
/* clang-format off */
static const char *const summaries[] = {
	/* pytest: errors beside other results are those of fixtures, and alone those of collection */
	"^(?:=+ )?(?=(?:\\d+ [a-z ]+, )*\\d+ (?:passed|failed)\\b.* in \\d[\\d.]*s)"
	ANY("p", "\\b", " passed") ANY("p2", "\\b", " xpassed") ANY("f", "\\b", " failed")
	ANY("f2", "\\b", " error") ANY("s", "\\b", " skipped") ANY("s2", "\\b", " xfailed") ".",
	"^(?:=+ )?(?=(?:no tests ran|(?:\\d+ (?:skipped|deselected|xfailed|warnings?|errors?),? ?)++)"
	" ?in \\d[\\d.]*s)"
	ANY("u", "\\b", " error") ANY("s", "\\b", " skipped") ANY("s2", "\\b", " xfailed") ".",
	/* unittest */
	"^Ran (?<t>\\d+) tests? in .*\\n\\n(?=OK|FAILED|NO TESTS)"
	ANY("f", "(?<!expected )failures=", "") ANY("f2", "errors=", "") ANY("s", "skipped=", "")
	ANY("s2", "expected failures=", ""),
	/* node --test */
	"^(?:#|ℹ) tests \\d+\\n(?:\\S+ suites \\d+\\n)\\S+ pass (?<p>\\d+)\\n\\S+ fail (?<f>\\d+)\\n"
	"\\S+ cancelled (?<f2>\\d+)\\n\\S+ skipped (?<s>\\d+)\\n\\S+ todo (?<s2>\\d+)",
	/* tape */
	"^# tests (?<t>\\d+)\\n# pass  \\d+(?:\\n# skip +(?<s>\\d+))?(?:\\n# todo .*)?(?:\\n# fail +(?<f>\\d+))?",
	/* mocha */
	"^ +(?<p>\\d+) passing \\(.*(?:\\n +(?<s>\\d+) pending)?(?:\\n +(?<f>\\d+) failing)?",
	/* jest and vitest */
	"^ *Tests:? +(?=\\d+ (?:passed|failed|skipped|todo|total)|no tests)"
	ANY("p", "\\b", " passed") ANY("f", "\\b", " failed") ANY("s", "\\b", " skipped")
	ANY("s2", "\\b", " todo"),
	/* cargo */
	"^test result: \\w+\\. (?<p>\\d+) passed; (?<f>\\d+) failed; (?<s>\\d+) ignored",
	/* ctest */
	"^\\d+% tests passed, (?<f>\\d+) tests? failed out of (?<t>\\d+)|^No tests were found!!!",
	/* GoogleTest */
	"^\\[  PASSED  \\] (?<p>\\d+) tests?\\.(?:\\n\\[  SKIPPED \\] (?<s>\\d+) .*(?:\\n\\[  SKIPPED .*)*+)?"
	"(?:\\n\\[  FAILED  \\] (?<f>\\d+) )?",
	/* Maven, whose lines for single classes go on */
	"^(?:\\[\\w+\\] )?Tests run: (?<t>\\d+), Failures: (?<f>\\d+), Errors: (?<f2>\\d+), "
	"Skipped: (?<s>\\d+)(?:, Flakes: \\d+)?$|^\\[INFO\\] (?:Tests are skipped|No tests to run)\\.",
	/* PHPUnit */
	"^OK \\((?<p>\\d+) tests?, \\d+ assertions?\\)|^No tests executed!",
	"^Tests: (?<t>\\d+), Assertions: " ANY("f", "Failures: ", "") ANY("f2", "Errors: ", "")
	ANY("s", "Skipped: ", "") ANY("s2", "Incomplete: ", ""),
};

#define PLACE "[^\\s:(]++(?::\\d+(?::\\d+)?:|\\(\\d+,\\d+\\):|:\\[\\d+,\\d+\\])"

static const char errors[] =
	/* gcc, clang, javac, mypy, tsc; then flake8, pylint and go */
	"^" PLACE " (?:fatal )?error\\b.*|^" PLACE " [A-Z]{1,5}\\d{3,4}\\b.*"
	"|^(?:vet: )?\\S+\\.go:\\d+:\\d+: .*|^\\[ERROR\\] " PLACE ".*"
	/* rustc and ruff, which give the place in the next line */
	"|^(?!warning|note|help)\\S.*\\n *--> \\S+:\\d+:\\d+"
	/* eslint, shellcheck and linkers */
	"|^ +\\d+:\\d+ +error .*|\\^-*\\^? SC\\d+.*|undefined reference to .*";

static const char warnings[] =
	"^" PLACE " (?:warning|note: .*\\[SC).*|^warning.*\\n *--> \\S+:\\d+:\\d+|^ +\\d+:\\d+ +warning .*"
	"|^[^\\s:]++:\\d+:\\d+: (?!note)\\S.*";

static const char unparsed[] =
	"^(?:E +)?(?:Syntax|Indentation|Tab)Error\\b|\\binvalid-syntax\\b|\\[syntax\\]$|\\bE999\\b"
	"|: (?:syntax error|SyntaxError|fatal error)|Parsing error: |\\berror TS1\\d{3}:"
	"|\\berror: (?:expected |.*unclosed delimiter|unexpected closing|.* expected$)"
	"|\\.go:\\d+:\\d+: expected |\\bSC10\\d\\d \\(error";

static const char unlinked[] =
	"undefined reference to |cannot find -l|\\.h\\w*: No such file|No rule to make target"
	"|missing separator|Missing script:|^CMake Error|no required module provides"
	"|unresolved import|package \\S+ does not exist|No targets specified";
/* clang-format on */

static void add_summary(TestTally *tally, const GMatchInfo *match)
{
	int numbers[COLUMN_COUNT] = { 0 };

	for (int column = 0; column < COLUMN_COUNT; column++) {
		for (int second = 0; second < 2; second++) {
			char group[] = { columns[column], second ? '2' : '\0', '\0' };
			g_autofree char *digits = g_match_info_fetch_named(match, group);

			if (digits)
				numbers[column] +=
					(int)MIN(g_ascii_strtoull(digits, NULL, 10), MAX_COUNT);
		}
	}
	if (numbers[TOTAL])
		numbers[PASSED] = MAX(numbers[TOTAL] - numbers[FAILED] - numbers[SKIPPED], 0);
	/* Each failed subtest of unittest is a failure, but they are one test. */
	if (numbers[TOTAL] && numbers[FAILED] > numbers[TOTAL])
		numbers[FAILED] = numbers[TOTAL];
	tally->counted = true;
	tally->passed = MIN(tally->passed + numbers[PASSED], MAX_COUNT);
	tally->failed = MIN(tally->failed + numbers[FAILED], MAX_COUNT);
	tally->skipped = MIN(tally->skipped + numbers[SKIPPED], MAX_COUNT);
	tally->unloaded = MIN(tally->unloaded + numbers[UNLOADED], MAX_COUNT);
}

/* Takes up to `count` from `*from`, and returns how many that were. */
static int take(int *from, int count)
{
	count = MIN(count, *from);
	*from -= count;
	return count;
}

/* Some runners count a file as a test, or a skipped test as one that passed. */
static void correct(TestTally *tally, const char *output)
{
	tally->unloaded += take(&tally->failed,
				pattern_count("^ERROR: \\S+ \\(unittest\\.loader\\._FailedTest"
					      "|^(?:not ok \\d+ -|✖) \\S+\\.[cm]?[jt]s(?: \\(.*)?$",
					      output));
	/* A test that passes and is then cleaned up badly counts twice, as does one of subtests. */
	take(&tally->passed,
	     pattern_count("^_+ ERROR at teardown of |^ +\\d+\\) \"after \\w+\" hook.*[^:]$",
			   output));
	take(&tally->failed, MIN(pattern_count("^SUBFAILED", output), MAX(tally->failed - 1, 0)));
	tally->whole_files =
		take(&tally->passed,
		     pattern_count("^(?:ok \\d+ -|✔) \\S+\\.[cm]?[jt]s(?: \\(.*)?$", output));
	tally->skipped +=
		take(&tally->passed, pattern_count("^\\s+\\d+ - .* \\(Skipped\\)$", output));
	tally->skipped += pattern_count("^\\s+\\d+ - .* \\(Disabled\\)$", output);
	tally->unloaded += pattern_count("● Test suite failed to run$", output);
}

/* Without -v, go test names only the tests that fail. */
static void add_go(TestTally *tally, const char *output)
{
	tally->failed += pattern_count("^--- FAIL: ", output);
	tally->unloaded += pattern_count("^FAIL\\s.*\\[(?:build|setup) failed\\]$", output);
	if (!pattern_occurs("^=== RUN ", output))
		return;
	tally->counted = true;
	tally->passed += pattern_count("^--- PASS: ", output);
	tally->skipped += pattern_count("^ *--- SKIP: ", output);
}

/* TAP without a summary. */
static void add_tap(TestTally *tally, const char *output)
{
	tally->counted = true;
	tally->skipped = pattern_count("^(?:not )?ok \\d+.*# (?i:skip|todo)", output);
	tally->passed = pattern_count("^ok \\d+\\b(?!.*# (?i:skip|todo))", output);
	tally->failed += pattern_count("^not ok \\d+\\b(?!.*# (?i:skip|todo))", output);
}

/* Maven says every error twice, and a header's error comes once for each file that includes it. */
static int count_distinct(const char *pattern, const char *output)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	int count = 0;

	pattern_foreach(match, pattern, output) {
		char *line = g_match_info_fetch(match, 0);
		bool lacks_file = *line == ' ' || *line == '^';

		count += g_hash_table_add(seen, line) || lacks_file;
	}
	return count;
}

TestTally tally_read(const char *output)
{
	TestTally tally = { 0 };

	for (guint i = 0; i < G_N_ELEMENTS(summaries); i++) {
		pattern_foreach(match, summaries[i], output)
			add_summary(&tally, match);
	}
	correct(&tally, output);
	if (!tally.counted && pattern_occurs("^1\\.\\.\\d+$", output))
		add_tap(&tally, output);
	add_go(&tally, output);
	tally.diagnostics = count_distinct(errors, output);
	if (!tally.diagnostics)
		tally.diagnostics = count_distinct(warnings, output);
	/* What a search prints, or a linter without columns. */
	if (!tally.diagnostics && !tally_ran(&tally) && !tally.unloaded)
		tally.diagnostics = count_distinct("^[^\\s:]+:\\d+:(?! in ).*", output);
	tally.unparsed = pattern_occurs(unparsed, output);
	tally.unlinked = pattern_occurs(unlinked, output);
	tally.quiet = pattern_occurs("^\\[ERROR\\] Tests run: |^--- FAIL: ", output);
	tally.partial = pattern_occurs("^\\[\\d+ (?:lines? left out|bytes cut)", output);
	return tally;
}

int proof_count_faults(const char *output)
{
	TestTally tally = tally_read(output);

	if (tally.failed)
		return tally.failed + tally.unloaded;
	return tally.diagnostics ? tally.diagnostics : tally.unloaded;
}

/* A crash ends a run early, and so hides the failures that would have followed. */
static bool is_cut_short(const char *output)
{
	return pattern_occurs("^panic: ", output);
}

static bool did_not_build(const TestTally *tally)
{
	return tally->unloaded || tally->diagnostics || tally->unparsed || tally->unlinked;
}

static bool has_fewer_diagnostics(const TestTally *old, const TestTally *new)
{
	if (old->unparsed != new->unparsed)
		return old->unparsed && new->diagnostics > 0;
	if (old->diagnostics && new->diagnostics)
		return new->diagnostics < old->diagnostics;
	return new->unloaded > 0 && new->unloaded < old->unloaded;
}

bool proof_is_progress(const char *before, const char *after)
{
	TestTally old = tally_read(before), new = tally_read(after);
	bool ran = tally_ran(&old) > 0, runs = tally_ran(&new) > 0;

	if (ran != runs)
		return runs && (new.counted || did_not_build(&old));
	if (new.unloaded > old.unloaded)
		return false;
	if (!ran)
		return has_fewer_diagnostics(&old, &new);
	if (is_cut_short(after) != is_cut_short(before))
		return is_cut_short(before);
	if (new.counted && tally_ran(&new) < tally_ran(&old))
		return false;
	/* With `pytest -x` there is always one failure, but more tests pass before it. */
	if (new.failed != old.failed || new.passed != old.passed)
		return new.failed < old.failed || new.unloaded < old.unloaded ||
		       (new.failed == old.failed &&new.passed > old.passed);
	return has_fewer_diagnostics(&old, &new);
}
