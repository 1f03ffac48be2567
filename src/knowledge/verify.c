#include "knowledge/verify.h"

#include "knowledge/evidence.h"

#define EXCERPT_BYTES 100

#define QUOTE "(?:``(?<q>.+?)``|`(?<q>[^`]+)`|\"(?<q>(?:[^\"\\\\]|\\\\.)+)\"|“(?<q>[^”]+)”)"

/*
 * A location, as "a.c:12", "`a.c:12-14`", "a.c#L12" or "`a.c` (line 12)", with the quotation that
 * directly follows it; or a quotation alone.
 */
static const char claim_shapes[] =
	"[`\"]?(?<![\\w./~@+-])(?<path>[\\w./~@+\\[\\]-]*\\w)[`*\\]]*"
	"(?::L?|#L|[,:]? \\(?(?:at |on )?(?:[Ll]ines?|Zeilen?) )"
	"(?<lines>(?<first>\\d{1,9})(?:[-–]L?(?<last>\\d{1,9}))?)(?::\\d+)?[`\"]?"
	"(?:[)*:|\\s–—-]+(?!`[^`\\s]+\\.\\w+:\\d+`)" QUOTE ")?|" QUOTE;

typedef struct {
	guint held, corrected, wrong; /* locations */
	guint misquoted;
} Count;

/* One line of the answer, being rewritten. */
typedef struct {
	Evidence *evidence;
	const GRegex *shapes;
	const char *line;
	GString *out;
	int copied; /* bytes of `line` */
	Count count;
} Check;

static void copy_up_to(Check *check, int end)
{
	g_string_append_len(check->out, check->line + check->copied, end - check->copied);
	check->copied = end;
}

static void replace(Check *check, const GMatchInfo *match, const char *group, const char *text)
{
	int start, end;

	g_match_info_fetch_named_pos(match, group, &start, &end);
	copy_up_to(check, start);
	g_string_append(check->out, text);
	check->copied = end;
}

/* Puts a remark behind the match. Takes `text`. */
static void remark(Check *check, const GMatchInfo *match, char *text)
{
	int end;

	g_match_info_fetch_pos(match, 0, NULL, &end);
	copy_up_to(check, end);
	g_string_append_printf(check->out, " [%s]", text);
	g_free(text);
}

/* NULL for a group that took no part. */
static char *fetch(const GMatchInfo *match, const char *group)
{
	g_autofree char *text = g_match_info_fetch_named(match, group);

	return text && *text ? g_steal_pointer(&text) : NULL;
}

static guint fetch_number(const GMatchInfo *match, const char *group)
{
	g_autofree char *text = fetch(match, group);

	return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

static void check_quote(Check *check, const GMatchInfo *match, const char *quote)
{
	if (!quote || evidence_has(check->evidence, quote) ||
	    evidence_path(check->evidence, quote, quote))
		return;
	check->count.misquoted++;
	remark(check, match, g_strdup("not in the sources"));
}

static void check_lines(Check *check, const GMatchInfo *match, const char *path, const char *quote)
{
	guint first = fetch_number(match, "first"), last = MAX(first, fetch_number(match, "last"));
	const char *text = evidence_line(check->evidence, path, first);
	guint found = quote ? evidence_find(check->evidence, path, quote, first, last) : 0;

	if (found && text && found >= first && found <= last) {
		check->count.held++;
	} else if (found) {
		g_autofree char *number = g_strdup_printf("%u", found);

		replace(check, match, "lines", number);
		check->count.corrected++;
	} else if (text && !quote) {
		g_autofree char *excerpt = text_excerpt(text + strspn(text, " \t"), EXCERPT_BYTES);

		remark(check, match, g_strdup_printf("reads: %s", excerpt));
		check->count.held++;
	} else {
		remark(check, match,
		       g_strdup(quote ? "false: not in that file" : "false: no such line"));
		check->count.wrong++;
	}
}

/* "at 12:30" and "localhost:80" are no locations. */
static bool looks_like_file(const char *name)
{
	const char *dot = strrchr(name, '.');

	return !g_str_has_prefix(name, "//") &&
	       (strchr(name, '/') || (dot && g_ascii_isalpha(dot[1])));
}

static void check_claim(Check *check, const GMatchInfo *match)
{
	g_autofree char *name = fetch(match, "path"), *quote = fetch(match, "q"), *before = NULL;
	const char *path = NULL;
	int end;

	if (name) {
		g_match_info_fetch_named_pos(match, "path", NULL, &end);
		before = g_strndup(check->line, end);
		path = evidence_path(check->evidence, name + (name[0] == '['), before)
			       ?: evidence_path(check->evidence, name, before);
	}
	if (path) {
		if (!g_str_has_suffix(before, path))
			replace(check, match, "path", path);
		check_lines(check, match, path, quote);
	} else if (name && looks_like_file(name)) {
		remark(check, match, g_strdup("false: no such file"));
		check->count.wrong++;
	} else {
		check_quote(check, match, quote);
	}
}

/* Returns whether the line is worth keeping. */
static bool check_prose(Check *check)
{
	g_autoptr(GMatchInfo) match = NULL;

	g_regex_match(check->shapes, check->line, 0, &match);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL))
		check_claim(check, match);
	return !check->count.wrong || check->count.held || check->count.corrected;
}

/* A line in a code block is a quotation, perhaps behind its number, unless it has locations. */
static bool check_code(Check *check)
{
	const char *code = check->line + strspn(check->line, " \t0123456789");

	if (evidence_has(check->evidence, code + (*code == ':')))
		return true;
	if (check_prose(check) && check->count.held + check->count.corrected)
		return true;
	check->count.misquoted = !check->count.wrong;
	return false;
}

static void append_count(GString *out, const Count *count)
{
	guint good = count->held + count->corrected;

	g_string_append_printf(out, "checked: %u true location%s", good, text_plural(good));
	if (count->corrected)
		g_string_append_printf(out, " (%u with the line corrected)", count->corrected);
	if (count->wrong)
		g_string_append_printf(out, "; %u false location%s dropped or flagged",
				       count->wrong, text_plural(count->wrong));
	if (count->misquoted)
		g_string_append_printf(out, "; %u false quotation%s dropped or flagged",
				       count->misquoted, text_plural(count->misquoted));
}

char *verify_answer(const Call *call, const char *material, const char *answer)
{
	g_autoptr(Evidence) evidence = evidence_new(call, material ?: "");
	g_autoptr(GRegex) shapes = g_regex_new(claim_shapes, G_REGEX_DUPNAMES, 0, NULL);
	g_autofree char *valid = g_utf8_make_valid(answer, -1);
	g_auto(GStrv) lines = g_strsplit(g_strstrip(valid), "\n", -1);
	GString *out = g_string_new(NULL);
	Count total = { 0 };
	bool fenced = false;

	strv_foreach(line, lines) {
		Check check = { evidence, shapes, *line, out };
		gsize before = out->len;

		if (g_str_has_prefix(*line + strspn(*line, " \t"), "```")) {
			fenced = !fenced;
			continue;
		}
		if (fenced ? check_code(&check) : check_prose(&check))
			g_string_append_printf(out, "%s\n", *line + check.copied);
		else
			g_string_truncate(out, before);
		total.held += check.count.held;
		total.corrected += check.count.corrected;
		total.wrong += check.count.wrong;
		total.misquoted += check.count.misquoted;
	}
	append_count(out, &total);
	return g_string_free(out, FALSE);
}
