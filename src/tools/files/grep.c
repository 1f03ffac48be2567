/* grep. */
#include "base/spelling.h"
#include "cage/glob.h"
#include "files/search.h"
#include "tools/files/files.h"

#define PAGE_LINES 200

static bool find(const Call *call, json_object *args, const Needle *needle, Findings *findings,
		 GError **error)
{
	Search search = {
		.needle = needle,
		.masker = call->config->masker,
		.workers = call->config->limits.search_workers,
		.seconds = call->config->limits.search_seconds,
		.path = files_path(args),
		.glob = json_get_string(args, "glob"),
		.wanted = MAX(json_get_int(args, "offset", 1), 1) + PAGE_LINES,
		.cancel = call->cancel,
	};

	findings_clear(findings);
	return glob_check(search.glob, error) && search_run(call->cage, &search, findings, error);
}

/* With Unicode's other way to write "ü"; NULL if there is none, or it would change the syntax. */
static char *spell_otherwise(const char *pattern)
{
	g_autofree char *other = spelling_convert(pattern, G_NORMALIZE_NFD);

	if (g_str_equal(other, pattern))
		text_take(&other, spelling_convert(pattern, G_NORMALIZE_NFC));
	return g_str_equal(other, pattern) || strpbrk(pattern, "[(?*+{\\")
		       ? NULL
		       : g_steal_pointer(&other);
}

/*
 * Models also write code as it stands, such as "add(a, b)", and grep's own "one\|other". Both are
 * valid patterns that find nothing. Returns the other reading, and a line that tells of it.
 */
static Needle *read_otherwise(const Call *call, const char *pattern, const char **note)
{
	g_autoptr(GString) other = g_string_new(pattern);
	g_autofree char *respelled = spell_otherwise(pattern);
	bool alternatives = g_string_replace(other, "\\|", "|", 0) > 0;
	bool is_code = strpbrk(pattern, "([+*?$") && !strchr(pattern, '\\') && pattern[0] != '^' &&
		       !strstr(pattern, ".*") && !strstr(pattern, "(?");

	if (respelled) {
		*note = "";
		return needle_new(respelled, false, call->config->secrets, NULL);
	}
	if (!alternatives && !is_code)
		return NULL;
	*note = alternatives ? "[\\| read as |]\n" : "[matched as plain text]\n";
	return needle_new(other->str, !alternatives, call->config->secrets, NULL);
}

static bool show(const Call *call, json_object *args, const Findings *findings, GString *out,
		 GError **error)
{
	gsize first = MAX(json_get_int(args, "offset", 1), 1);
	Span all = span_of_string(findings->lines), rest = span_skip_lines(all, first - 1);
	Span shown = pager_fit_lines(rest, PAGE_LINES, call->output_limit);

	if (rest.start == rest.end)
		return error_set(error, ERR_INVALID, "the matches end at %zu; there are no more",
				 span_count_lines(all));
	if (shown.start == shown.end)
		shown = span_take_line(&rest);
	span_append(out, shown);
	if (shown.end < all.end && call->job_context)
		g_string_append(out, "[more matches; narrow the pattern, path or glob]\n");
	else if (shown.end < all.end)
		g_string_append_printf(out,
				       "[more matches; narrow the search, or next: offset=%zu]\n",
				       first + span_count_lines(shown));
	return true;
}

bool files_grep(const Call *call, json_object *args, GString *out, GError **error)
{
	const char *pattern = json_get_string(args, "pattern"), *note = "";
	g_autoptr(Needle) needle = needle_new(pattern, false, call->config->secrets, NULL);
	g_autoptr(Needle) other = NULL;
	g_auto(Findings) findings = { 0 };
	bool literal = !needle;

	if (!*pattern || strchr(pattern, '\n'))
		return error_set(error, ERR_INVALID,
				 "the pattern is %s; give text to find within one line",
				 *pattern ? "several lines" : "empty");
	if (literal) {
		needle = needle_new(pattern, true, call->config->secrets, error);
		note = "[no valid regex; searched as plain text]\n";
	}
	if (!needle || !find(call, args, needle, &findings, error))
		return false;
	if (!findings.lines->len && !literal)
		other = read_otherwise(call, pattern, &note);
	if (other && !find(call, args, other, &findings, error))
		return false;
	if (findings.unread > 0 && findings.unread == findings.files)
		return error_set(error, ERR_DENIED, "%s", findings.why);
	if (literal || (other && findings.lines->len))
		g_string_append(out, note);
	if (!findings.lines->len)
		g_string_append_printf(out, "no matches in %u file%s%s\n", findings.files,
				       text_plural(findings.files),
				       findings.files ? ""
						      : "; the glob, or a .gitignore, leaves none");
	else if (!show(call, args, &findings, out, error))
		return false;
	if (findings.unread > 0)
		g_string_append_printf(out, "[%u file%s not searched: %.*s]\n", findings.unread,
				       text_plural(findings.unread),
				       (int)strcspn(findings.why, ";"), findings.why);
	return true;
}
