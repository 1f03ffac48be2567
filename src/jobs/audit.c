#include "jobs/audit.h"

#include "jobs/ledger.h"

#define TEST_PATH                                                                                  \
	"(^|/)(tests?|specs?|__tests__|testdata|fixtures|__snapshots__)/|(^|/)test(_[^/"           \
	"]*|s?\\.\\w+)$"                                                                           \
	"|[._-](tests?|spec)\\.\\w+$|(?-i:Tests?)\\.(java|kt|cs|swift|php)$"

#define PLACEHOLDER                                                                                \
	"^\\+.*(\\b(TODO|FIXME)\\b|NotImplementedError|\\b(todo|unimplemented)!\\(|"               \
	"(?i:(rest of|remaining|existing|previous) (the )?(code|file|function|implementation)|"    \
	"your code here|implement(ation)? (goes "                                                  \
	")?here))|^\\+\\s*(//|#|/\\*|<!--)\\s*(\\.\\.\\.|…)"

/* A runner, and the files that decide what it runs. */
static const struct {
	const char *runner, *files;
} scripts[] = {
	{ "g?make", "(GNU)?[Mm]akefile|.*\\.mk" },
	{ "cmake|ctest", "CMakeLists\\.txt|.*\\.cmake" },
	{ "pytest|tox|nox",
	  "conftest\\.py|pytest\\.(ini|py)|pyproject\\.toml|setup\\.cfg|tox\\.ini|noxfile\\.py" },
	{ "npm|npx|yarn|pnpm|bun|jest|vitest",
	  "package\\.json|(jest|vitest|vite)\\.config\\.\\w+" },
	{ "cargo", "Cargo\\.toml|build\\.rs" },
	{ "just", "[Jj]ustfile" },
	{ "mvn|gradlew?", "pom\\.xml|build\\.gradle(\\.kts)?" },
};

static bool matches(const char *text, const char *format, const char *part)
{
	g_autoptr(GString) pattern = g_string_new(format);

	g_string_replace(pattern, "@", part, 1);
	return g_regex_match_simple(pattern->str, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

/* Run by the command, directly or by an interpreter; a file that is only an argument is not. */
static bool is_check_script(const char *check, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *literal = g_regex_escape_string(name, -1);

	for (guint i = 0; i < G_N_ELEMENTS(scripts); i++) {
		if (matches(check, "\\b(@)\\b", scripts[i].runner) &&
		    matches(name, "^(@)$", scripts[i].files))
			return true;
	}
	return matches(
		check,
		"(^|[;&|(]|\\b(?:(?:ba|z|da)?sh|python[\\d.]*|node|ruby|perl|php|source|env|"
		"timeout \\S+)(?: +-\\S+)* )\\s*(\\w+=\\S* +)*['\"]?([^\\s'\"]*/)?@(?![\\w.-])",
		literal);
}

bool audit_is_test(const Job *job, const char *path)
{
	return g_regex_match_simple(TEST_PATH, path, G_REGEX_RAW | G_REGEX_CASELESS, 0) ||
	       (job->order.check && is_check_script(job->order.check, path));
}

/* Rust keeps a module's tests in its own file, at the end. */
static const char *inline_tests(GBytes *bytes, gsize *length)
{
	const char *text = bytes ? g_bytes_get_data(bytes, length) : NULL;
	const char *tests = text ? memmem(text, *length, "#[cfg(test)]", 12) : NULL;

	*length = tests ? *length - (tests - text) : 0;
	return tests;
}

static bool changes_inline_tests(GBytes *before, GBytes *after)
{
	gsize old_length = 0, new_length = 0;
	const char *old = inline_tests(before, &old_length),
		   *new = inline_tests(after, &new_length);

	return old && (!new || old_length != new_length || memcmp(old, new, old_length) != 0);
}

/* A span with its content. */
typedef struct {
	const char *path;
	GBytes *before, *after;
	bool by_command;
} File;

static bool is_tampering(const Job *job, const File *file, GStrv *warnings)
{
	g_autofree char *by = file->by_command
				      ? g_strconcat(" by ", ledger_name_commands(job), NULL)
				      : g_strdup(" too");
	g_autofree char *warning = NULL;

	if (job->order.check && is_check_script(job->order.check, file->path))
		warning =
			g_strdup_printf("%s, which the check runs, was changed%s", file->path, by);
	else if (file->before && audit_is_test(job, file->path))
		warning = g_strdup_printf("%s was changed%s", file->path, by);
	else if (changes_inline_tests(file->before, file->after))
		warning = g_strdup_printf("the tests in %s were changed%s", file->path, by);
	if (warning)
		strv_add(warnings, warning);
	return warning;
}

static void look_for_damage(const File *file, GStrv *warnings)
{
	g_autoptr(GString) diff = g_string_new(NULL);
	DiffCount count = diff_bytes("", file->before, file->after, 0, diff);
	int lines = file->before ? diff_bytes("", file->before, NULL, 0, NULL).removed : 0;
	g_autofree char *warning = NULL;

	if (lines >= 6 && count.removed - count.added > lines / 2)
		warning = g_strdup_printf("%s was mostly deleted: %d of %d lines are left",
					  file->path, lines - count.removed + count.added, lines);
	else if (g_regex_match_simple(PLACEHOLDER, diff->str, G_REGEX_RAW | G_REGEX_MULTILINE, 0))
		warning = g_strdup_printf("%s has a new placeholder, such as TODO or \"...\"",
					  file->path);
	if (warning)
		strv_add(warnings, warning);
}

/* Returns whether any change was tampering. */
static bool inspect(const Job *job, bool by_command, GStrv *warnings)
{
	g_autoptr(GArray) spans = ledger_spans(job, by_command);
	bool tampered = false;

	for (guint i = 0; i < spans->len; i++) {
		const NetChange *span = &g_array_index(spans, NetChange, i);
		g_autoptr(GBytes) before = NULL;
		g_autoptr(GBytes) after = NULL;
		bool loaded = ledger_load(job, span, &before, &after, NULL);
		File file = { job_shorten(job, span->path), before, after, by_command };

		tampered |= !loaded || is_tampering(job, &file, warnings);
		if (loaded && !by_command)
			look_for_damage(&file, warnings);
	}
	return tampered;
}

bool audit_touches_check(const Job *job)
{
	g_auto(GStrv) unused = NULL;

	return inspect(job, false, &unused) || inspect(job, true, &unused);
}

GStrv audit_warnings(const Job *job)
{
	GStrv warnings = g_strdupv(job->work.warnings);

	inspect(job, false, &warnings);
	inspect(job, true, &warnings);
	return warnings;
}
