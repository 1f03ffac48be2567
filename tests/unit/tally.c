/* tests/data/tallies holds what the tools really printed for one small project in several states.
 */
#include "proof/tally.h"

#include "proof/proof.h"

/* Three tests run and a fourth is skipped. `passed` and `skipped` are of the run that passes. */
static const struct Runner {
	const char *name;
	int passed, skipped;
} runners[] = {
	{ "pytest", 3, 1 }, { "pytest-q", 3, 1 },  { "unittest", 3, 1 }, { "node", 3, 1 },
	{ "mocha", 3, 1 },  { "node-spec", 3, 1 }, { "jest", 3, 1 },	 { "vitest", 3, 1 },
	{ "tape", 3, 1 },   { "tap", 3, 1 },	   { "go", 0, 0 },	 { "go-v", 3, 1 },
	{ "cargo", 3, 1 },  { "ctest", 3, 1 },	   { "gtest", 3, 1 },	 { "phpunit", 3, 1 },
	{ "maven", 3, 1 },
};

static const char *const linters[] = { "gcc", "ruff",	    "ruff-concise", "mypy",    "eslint",
				       "tsc", "shellcheck", "rustc",	    "go-build" };

static char *load(const char *tool, const char *state)
{
	g_autofree char *name = g_strconcat(tool, ".txt", NULL);
	g_autofree char *path = g_test_build_filename(G_TEST_DIST, "data", "tallies", name, NULL);
	g_autofree char *heading = g_strdup_printf("@@@ %s\n", state);
	g_autofree char *text = NULL;
	const char *start, *end;

	g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
	start = strstr(text, heading);
	g_assert_nonnull(start);
	start += strlen(heading);
	end = strstr(start, "@@@ ");
	return end ? g_strndup(start, end - start) : g_strdup(start);
}

static void test_runner(const void *data)
{
	const struct Runner *runner = data;
	g_autofree char *two = load(runner->name, "two fail"),
			*one = load(runner->name, "one fails");
	g_autofree char *none = load(runner->name, "all pass"),
			*broken = load(runner->name, "broken");
	TestTally before = tally_read(two), after = tally_read(none);

	g_assert_cmpint(proof_count_faults(two), ==, 2);
	g_assert_cmpint(proof_count_faults(one), ==, 1);
	g_assert_cmpint(proof_count_faults(none), ==, 0);
	g_assert_cmpint(after.passed, ==, runner->passed);
	g_assert_cmpint(after.skipped, ==, runner->skipped);
	g_assert_cmpint(after.counted, ==, runner->passed > 0);
	g_assert_cmpint(before.passed, ==, MAX(runner->passed - 2, 0));
	g_assert_cmpint(before.skipped, ==, runner->skipped);
	g_assert_true(proof_is_progress(two, one));
	g_assert_false(proof_is_progress(one, two));
	g_assert_false(proof_is_progress(two, two));
	g_assert_false(proof_is_progress(two, broken));
	g_assert_false(proof_is_progress(broken, broken));
	g_assert_true(proof_is_progress(broken, two));
}

static void test_linter(const void *name)
{
	g_autofree char *three = load(name, "three"), *two = load(name, "two");
	g_autofree char *broken = load(name, "broken");

	g_assert_cmpint(proof_count_faults(three), ==, 3);
	g_assert_cmpint(proof_count_faults(two), ==, 2);
	g_assert_true(proof_is_progress(three, two));
	g_assert_false(proof_is_progress(two, three));
	g_assert_false(proof_is_progress(three, broken));
	g_assert_true(proof_is_progress(broken, three));
}

static void test_no_progress(void)
{
	const char *five = "5 failed, 2 passed in 0.1s\n";

	g_assert_false(proof_is_progress(five, "1 failed, 2 passed in 0.1s\n"));
	g_assert_false(proof_is_progress(five, "1 failed, 2 passed, 4 skipped in 0.1s\n"));
	g_assert_false(proof_is_progress(five, "Segmentation fault\n"));
	g_assert_false(proof_is_progress(five, ""));
	g_assert_false(proof_is_progress("", "no\n"));
	g_assert_false(proof_is_progress("--- FAIL: TestA\n--- FAIL: TestB\n",
					 "--- FAIL: TestA\npanic: runtime error\n"));
	g_assert_cmpint(proof_count_faults("it did not work \xff\n"), ==, 0);
	g_assert_cmpint(proof_count_faults("99999999999999999999 failed in 1s\n"), >, 0);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (guint i = 0; i < G_N_ELEMENTS(runners); i++) {
		g_autofree char *name = g_strconcat("/tally/runner/", runners[i].name, NULL);

		g_test_add_data_func(name, &runners[i], test_runner);
	}
	for (guint i = 0; i < G_N_ELEMENTS(linters); i++) {
		g_autofree char *name = g_strconcat("/tally/linter/", linters[i], NULL);

		g_test_add_data_func(name, linters[i], test_linter);
	}
	g_test_add_func("/tally/no-progress", test_no_progress);
	return g_test_run();
}
