#include "runners/edit/variants.h"

#include <math.h>

#include "code/source/rows.h"
#include "code/source/scanner.h"
#include "model/odds.h"
#include "proof/fault.h"

#define MAX_VARIANTS 40
#define OPERATORS "+-*/%<>=!&|^"
#define LEAST_LOGPROB (-7.5) /* about one in 2,000 */

/* A linter is content with many a line that means something else, so it gets no wild guess. */
#define LEAST_FOR_FINDING (-3) /* one in 20 */

/* A choice more often stands for the token than before it. */
#define INSERTION_LOGPROB (-1.5)

/* A name that the file does not have is mostly a word that was begun and not finished. */
#define UNKNOWN_NAME_LOGPROB (-3)

/* A begun word that could become more names than this tells too little. */
#define MAX_ENDINGS 3

/* How many lines a reply may skip and still be followed, and how long a line must be to tell. */
#define MAX_SKIP 12
#define TELLING_BYTES 5

/* clang-format off */
const Record variant_record = RECORD(Variant,
	FIELD(Variant, line, INT),
	FIELD(Variant, text, STRING, .required = true),
	FIELD(Variant, logprob, DOUBLE));
/* clang-format on */

typedef struct {
	GArray *lines; /* Span: the original's, without their ends */
	int first_line;
	Span above; /* the file before an excerpt, which a reply may repeat first */
	const char *comment;
	Weights *names; /* those in the file and in the task */
	guint next;	/* the line that the reply is expected to write next */
	bool in_step;	/* its last line was one of the original's */
	double least_logprob;
	GPtrArray *found;
} Finder;

/* A line of the reply. */
typedef struct {
	GString *text;
	GPtrArray *tokens; /* the TokenOdds that begin in it */
	GArray *offsets;   /* gsize: where each does */
} ReplyLine;

static Span line_at(const Finder *finder, guint index)
{
	return g_array_index(finder->lines, Span, index);
}

static void variant_free(void *variant)
{
	record_clear(&variant_record, variant);
	g_free(variant);
}

static bool differs_only_in_blanks(Span a, const char *b)
{
	for (;; a.start++, b++) {
		while (a.start < a.end && g_ascii_isspace(*a.start))
			a.start++;
		while (g_ascii_isspace(*b))
			b++;
		if (a.start == a.end || *a.start != *b)
			return a.start == a.end && !*b;
	}
}

static bool has_unknown_name(const Finder *finder, Span text)
{
	for (Span name; span_length(name = clues_take_name(&text));) {
		g_autofree char *own = g_strndup(name.start, span_length(name));

		if (!g_ascii_isdigit(*own) && !weights_get(finder->names, own))
			return true;
	}
	return false;
}

/* Any test passes without them. */
static bool drops_assertion(Span line, const char *text)
{
	g_autofree char *old = g_strndup(line.start, span_length(line));

	return fault_count_assertions(text) < fault_count_assertions(old);
}

/* Takes `text`. */
static void add(Finder *finder, guint index, char *text, double logprob)
{
	g_autofree char *taken = text;
	int line = finder->first_line + (int)index;
	Variant *variant;

	logprob += has_unknown_name(finder, span_of(text)) ? UNKNOWN_NAME_LOGPROB : 0;
	if (logprob < finder->least_logprob ||
	    differs_only_in_blanks(line_at(finder, index), text) ||
	    !g_utf8_validate(text, -1, NULL) || drops_assertion(line_at(finder, index), text))
		return;
	for (guint i = 0; i < finder->found->len; i++) {
		variant = finder->found->pdata[i];
		if (variant->line == line && g_str_equal(variant->text, text)) {
			variant->logprob = MAX(variant->logprob, logprob);
			return;
		}
	}
	variant = g_new(Variant, 1);
	*variant = (Variant){ line, g_steal_pointer(&taken), logprob };
	g_ptr_array_add(finder->found, variant);
}

static bool has_comment(const Finder *finder, const char *text)
{
	return (*finder->comment && strstr(text, finder->comment)) || strstr(text, "/*");
}

/* A choice is often only the first token of another name. `rest` is how the original goes on. */
static void add_names(Finder *finder, guint index, const char *before, const char *rest,
		      const char *text, double logprob)
{
	g_autofree char *written = g_strconcat(before, text, NULL);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const char *begun = strchr(written, '\0'), *name;
	Span after = span_of(rest), old = clues_take_name(&after);
	void *weight;

	while (begun > written && clues_is_in_name(begun[-1]))
		begun--;
	if (!*begun || g_ascii_isdigit(*begun) || old.start > rest + 1)
		return;
	table_foreach(name, weight, finder->names) {
		if (weight && g_str_has_prefix(name, begun))
			g_ptr_array_add(names, (char *)name);
	}
	for (guint i = 0; names->len <= MAX_ENDINGS && i < names->len; i++)
		add(finder, index,
		    g_strconcat(written, (char *)names->pdata[i] + strlen(begun), after.start,
				NULL),
		    logprob - log(names->len));
}

/*
 * A choice of ")*" for the ")" in "f(a) + b" stands for the next operator too. Returns the line's
 * rest with that one replaced, or NULL.
 */
static char *swap_operator(const char *token, const char *after, const char *text)
{
	const char *added = g_str_has_prefix(text, token) ? text + strlen(token) : "";
	gsize gap = strspn(after, " "), old = strspn(after + gap, OPERATORS);

	if (!*added || added[strspn(added, OPERATORS)] || old == 0)
		return NULL;
	return g_strdup_printf("%s%.*s%s%s", token, (int)gap, after, added, after + gap + old);
}

/* `before` is written, and the original goes on with `token` and then `after`. */
static void add_choice(Finder *finder, guint index, const char *before, const char *token,
		       const char *after, const Choice *choice)
{
	g_autofree char *text = g_strndup(choice->text, strcspn(choice->text, "\n"));
	g_autofree char *rest = g_strconcat(token, after, NULL);
	g_autofree char *swapped = swap_operator(token, after, text);
	bool ends_line = strchr(choice->text, '\n');

	if (text_is_blank(text) || has_comment(finder, text) ||
	    (!ends_line && g_str_has_prefix(rest, text)))
		return;
	if (ends_line) {
		add(finder, index, g_strconcat(before, text, NULL), choice->logprob);
	} else if (swapped) {
		add(finder, index, g_strconcat(before, swapped, NULL), choice->logprob);
	} else if (g_str_has_prefix(after, text + strspn(text, " "))) {
		/* The model would have left the token out. */
		add(finder, index, g_strconcat(before, *text == ' ' ? " " : "", after, NULL),
		    choice->logprob);
	} else {
		add(finder, index, g_strconcat(before, text, after, NULL), choice->logprob);
		add(finder, index, g_strconcat(before, text, rest, NULL),
		    choice->logprob + INSERTION_LOGPROB);
		add_names(finder, index, before, rest, text, choice->logprob);
	}
}

/* A reply may have another depth than the file. */
static char *indent_as(Span original, Span text)
{
	return g_string_free(
		span_append(span_append(g_string_new(NULL), line_indent(original)), text), FALSE);
}

/* For the tokens that begin where the reply's line and the original's still agree. */
static void add_choices(Finder *finder, guint index, const ReplyLine *line)
{
	Span original = line_at(finder, index), own = span_of_string(line->text);
	Span bare = { line_indent(original).end, original.end };
	const char *start = line_indent(own).end;

	for (guint i = 0; i < line->tokens->len; i++) {
		const TokenOdds *odds = line->tokens->pdata[i];
		const char *at = own.start + g_array_index(line->offsets, gsize, i);
		g_autofree char *token = g_strndup(odds->text, strcspn(odds->text, "\n"));
		g_autofree char *before = NULL, *after = NULL;
		gsize agreed;

		/* Another first word is another statement, which one token does not make. */
		if (at <= start)
			continue;
		agreed = at - start + strlen(token);
		before = indent_as(original, (Span){ start, at });
		if (agreed > span_length(bare) || memcmp(bare.start, start, agreed) != 0 ||
		    has_comment(finder, before))
			return;
		after = g_strndup(bare.start + agreed, span_length(bare) - agreed);
		for (int j = 0; j < ODDS_CHOICES && odds->choices[j].text; j++)
			add_choice(finder, index, before, token, after, &odds->choices[j]);
	}
}

static void take_line(Finder *finder, const ReplyLine *line)
{
	Span text = span_trim(span_of_string(line->text));
	guint count = finder->lines->len, next = finder->next;
	guint reach = span_length(text) >= TELLING_BYTES ? MAX_SKIP : 1;
	bool was_in_step = finder->in_step;

	while (next < count && span_length(span_trim(line_at(finder, next))) == 0)
		next++;
	if (span_length(text) == 0 || next == count || g_str_has_prefix(text.start, "```") ||
	    (*finder->comment && g_str_has_prefix(text.start, finder->comment)))
		return;
	if (finder->next == 0 && !span_equal(span_trim(line_at(finder, next)), text) &&
	    rows_count_shared(finder->above, text) > 0)
		return;
	finder->in_step = false;
	for (guint index = next; index < MIN(next + reach, count) && !finder->in_step; index++) {
		finder->in_step = span_equal(span_trim(line_at(finder, index)), text);
		finder->next = finder->in_step ? index + 1 : finder->next;
	}
	if (finder->in_step || was_in_step)
		add_choices(finder, finder->in_step ? finder->next - 1 : next, line);
	/* One of the reply's own changes may be right, and spoilt by another. */
	if (!finder->in_step && was_in_step)
		add(finder, next, indent_as(line_at(finder, next), text), 0);
}

static void take_tokens(Finder *finder, const GArray *odds)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GPtrArray) tokens = g_ptr_array_new();
	g_autoptr(GArray) offsets = g_array_new(FALSE, FALSE, sizeof(gsize));
	const ReplyLine line = { text, tokens, offsets };

	for (guint i = 0; i < odds->len; i++) {
		TokenOdds *token = &g_array_index(odds, TokenOdds, i);

		g_ptr_array_add(tokens, token);
		g_array_append_val(offsets, text->len);
		for (const char *at = token->text; *at; at++) {
			if (*at != '\n') {
				g_string_append_c(text, *at);
				continue;
			}
			take_line(finder, &line);
			g_string_truncate(text, 0);
			g_ptr_array_set_size(tokens, 0);
			g_array_set_size(offsets, 0);
		}
	}
}

static int by_odds(const void *a, const void *b)
{
	const Variant *one = *(Variant *const *)a, *other = *(Variant *const *)b;

	return (one->logprob > other->logprob) - (one->logprob < other->logprob);
}

void variants_find(const GArray *odds, const Aim *aim, Weights *asked, GPtrArray *into)
{
	const Source *source = aim->source;
	Span original = { aim->given.start ? aim->given.end : aim->text.start, aim->text.end };
	const char *comment = source->language ? language_comment(source->language) : "", *name;
	Span file = source->document.text;
	void *as_code;
	g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Span));
	g_autoptr(GPtrArray) found = g_ptr_array_new();
	g_autoptr(GHashTable) names = weights_new();
	Finder finder = {
		.lines = lines,
		.first_line = (int)span_line_number(file, original.start),
		.above = { file.start, aim->is_excerpt ? original.start : file.start },
		.comment = comment,
		.names = names,
		.in_step = true,
		.least_logprob = aim->finding ? LEAST_FOR_FINDING : LEAST_LOGPROB,
		.found = found,
	};

	weights_add_names(names, file, 1, 1);
	table_foreach(name, as_code, asked) {
		if (as_code)
			weights_add_names(names, span_of(name), 1, 1);
	}
	while (original.start < original.end) {
		Span line = span_take_line(&original);

		line.end -= line.end[-1] == '\n';
		g_array_append_val(lines, line);
	}
	take_tokens(&finder, odds);
	g_ptr_array_sort(found, by_odds);
	for (guint i = 0; i < found->len; i++) {
		if (i + MAX_VARIANTS < found->len)
			variant_free(found->pdata[i]);
		else
			g_ptr_array_add(into, found->pdata[i]);
	}
}

void variants_drop_last(GPtrArray *variants)
{
	variant_free(g_ptr_array_steal_index(variants, variants->len - 1));
}
