#include "runners/reading/quotes.h"

#include "code/source/rows.h"

/* The most bytes that "..." may stand for. */
#define MAX_GAP 400

/* Fewer bytes are found anywhere, and show nothing. */
#define LEAST_BYTES 4

#define QUOTE_BYTES 200
#define MAX_QUOTES 3

/* A quotation within a sentence, or a file with a line. */
#define CLAIM                                                                                         \
	"(?|``(.+?)``|`([^`]+)`|\"((?:[^\"\\\\]|\\\\.)+)\"|[“„]([^”“]+)[”“]|»([^«]+)«" \
	"|(?<![\\w./-])([\\w./-]+\\.[A-Za-z]\\w*:\\d+))"

/* A word that only data has: with a digit or an underscore, or with a capital or a dot inside. */
#define DATUM "(?<![\\w.])(?=[\\w.]*(?:\\d|_|[a-z][A-Z]|\\w\\.\\w))\\w[\\w.]*\\w"

typedef struct {
	const char *source;
	const ShownLine *row;
	gsize start; /* in the squeezed text */
} Shown;

typedef struct {
	GArray *shown;
	GString *squeezed; /* the rows without blanks */
	GString *mentions; /* likewise: the question and the sources' names */
	GString *answer, *quotes;
	int quoted, invented;
} Checker;

void checked_clear(Checked *checked)
{
	g_free(checked->answer);
	g_free(checked->quotes);
}

/*
 * Models reflow what they quote, escape or exchange the quotation marks in it, and write accents
 * and no-break spaces in the usual way.
 */
static GString *squeeze(GString *out, const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	g_autofree char *composed = g_utf8_normalize(valid, -1, G_NORMALIZE_NFC);

	for (const char *at = composed; *at; at = g_utf8_next_char(at)) {
		if (!g_unichar_isspace(g_utf8_get_char(at)) && !strchr("\\\"'`", *at))
			g_string_append_unichar(out, g_utf8_get_char(at));
	}
	return out;
}

static void show_excerpt(Checker *checker, const Excerpt *excerpt)
{
	const char *source = NULL;

	for (guint i = 0; i < excerpt->rows->len; i++) {
		const ShownLine *row = excerpt->rows->pdata[i];

		source = row->source ? row->source : source;
		if (row->source || row->follows_gap)
			g_string_append_c(checker->squeezed, '\n');
		if (row->source)
			squeeze(checker->mentions, source);
		g_array_append_vals(checker->shown, &(Shown){ source, row, checker->squeezed->len },
				    1);
		squeeze(checker->squeezed, row->text);
	}
}

/* The squeezed pieces between a quotation's gaps. */
static GStrv cut_pieces(const char *quote)
{
	g_autoptr(GString) text = squeeze(g_string_new(NULL), quote);

	g_string_replace(text, "…", " ", 0);
	g_string_replace(text, "...", " ", 0);
	/* People write `name()` for a function, whatever its parameters. */
	g_string_replace(text, "()", "( ", 0);
	return g_strsplit(g_strstrip(text->str), " ", -1);
}

static bool has_pieces_at(const char *at, Strings pieces)
{
	strv_foreach(piece, pieces) {
		at = memmem(at, strnlen(at, MAX_GAP + strlen(*piece)), *piece, strlen(*piece));
		if (!at)
			return false;
		at += strlen(*piece);
	}
	return true;
}

static const char *find_in(const GString *text, const char *quote)
{
	g_auto(GStrv) pieces = cut_pieces(quote);

	for (const char *at = text->str; pieces[0] && (at = strstr(at, pieces[0])); at++) {
		if (has_pieces_at(at, (Strings)pieces))
			return at;
	}
	return NULL;
}

/* The row in which `quote` begins. */
static const Shown *locate(const Checker *checker, const char *quote)
{
	const char *at = find_in(checker->squeezed, quote);
	const Shown *shown = (const Shown *)checker->shown->data;
	const Shown *last = shown + checker->shown->len - 1;

	while (at && shown < last && checker->squeezed->str + shown[1].start <= at)
		shown++;
	return at ? shown : NULL;
}

/* A long row loses words at its start until what is left of it shows where `quote` begins. */
static char *shorten_row(const ShownLine *row, const char *quote)
{
	const char *start = row->text + strspn(row->text, " \t"), *from = start;
	g_autofree char *head = g_strndup(quote, text_fit(quote, strlen(quote), QUOTE_BYTES / 2));

	for (; from; from = strpbrk(from + 1, " ,;")) {
		g_autofree char *text = text_excerpt(from, QUOTE_BYTES);
		g_autoptr(GString) squeezed = squeeze(g_string_new(NULL), text);

		if (find_in(squeezed, head))
			return g_strconcat(from > start ? "…" : "", text, NULL);
	}
	return text_excerpt(start, QUOTE_BYTES);
}

static void add_quote(Checker *checker, const Shown *shown, const char *quote)
{
	const ShownLine *row = shown->row;
	g_autofree char *text = shorten_row(row, quote);
	g_autofree char *line = g_strdup_printf("%s:%d > %s", shown->source, row->number, text);

	if (strstr(checker->quotes->str, line) || ++checker->quoted > MAX_QUOTES)
		return;
	g_string_append_printf(checker->quotes, "%s%s", checker->quotes->len ? "\n" : "", line);
	if (row->alike)
		g_string_append_printf(checker->quotes, ALIKE_MARK "%d times]", row->alike);
}

static void check_quote(Checker *checker, const char *line)
{
	const char *mark = strstr(line, ALIKE_MARK);
	g_autofree char *quote =
		g_strstrip(g_strndup(line, mark ? (gsize)(mark - line) : strlen(line)));
	const Shown *shown = locate(checker, quote);

	if (strlen(quote) < LEAST_BYTES || g_str_has_prefix(quote, "=== "))
		return;
	if (shown)
		add_quote(checker, shown, quote);
	else
		checker->invented++;
}

static gboolean mark_claim(const GMatchInfo *match, GString *out, void *data)
{
	const Checker *checker = data;
	g_autofree char *whole = g_match_info_fetch(match, 0);
	g_autofree char *claim = g_match_info_fetch(match, 1);
	gsize length = strlen(claim);

	/* Some put the sentence's own stop within the marks. */
	if (length > 1 && strchr(".,", claim[length - 1]) && claim[length - 2] != '.')
		claim[length - 1] = '\0';
	g_string_append(out, whole);
	if (!find_in(checker->squeezed, claim) && !find_in(checker->mentions, claim))
		g_string_append(out, " [not in the sources]");
	return FALSE;
}

static void check_sentence(Checker *checker, const GRegex *claims, const char *line)
{
	g_autofree char *marked =
		g_regex_replace_eval(claims, line, -1, 0, 0, mark_claim, checker, NULL);

	if (!text_is_blank(marked))
		g_string_append_printf(checker->answer, "%s%s", checker->answer->len ? "\n" : "",
				       g_strstrip(marked));
}

/* The rest of a quotation, of which only the first line was marked. */
static bool goes_on_quoting(const Checker *checker, const char *line)
{
	return checker->quoted > 0 && checker->answer->len > 0 && locate(checker, line);
}

static void check_line(Checker *checker, const GRegex *claims, char *line)
{
	char *mark = strstr(line, " > ");

	/* Some put the quotation on the answer's own line. */
	if (mark && mark > line && strchr(".!:", mark[-1])) {
		*mark = '\0';
		check_quote(checker, mark + strlen(" > "));
	}
	check_sentence(checker, claims, line);
}

static void check_lines(Checker *checker, const char *reply)
{
	g_autoptr(GRegex) claims = g_regex_new(CLAIM, 0, 0, NULL);
	g_auto(GStrv) lines = g_strsplit(reply, "\n", -1);
	bool is_fenced = false;

	strv_foreach(line, lines) {
		const char *start = *line + strspn(*line, " \t");

		if (g_str_has_prefix(start, "```"))
			is_fenced = !is_fenced;
		else if (*start == '>' || is_fenced)
			check_quote(checker, start + (*start == '>'));
		else if (!goes_on_quoting(checker, start))
			check_line(checker, claims, (char *)start);
	}
}

static GStrv list_data(const char *answer, const char *question)
{
	g_autoptr(GRegex) datum = g_regex_new(DATUM, 0, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	GStrv data = NULL;

	for (g_regex_match(datum, answer, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *word = g_match_info_fetch(match, 0);

		if (!strstr(question, word))
			strv_add(&data, word);
	}
	return data;
}

/* Small models often quote nothing, or the wrong line. Then the line with their data is added. */
static void add_backing(Checker *checker, const char *question)
{
	g_auto(GStrv) data = list_data(checker->answer->str, question);
	const Shown *best = NULL;
	gsize most = 0;

	strv_foreach(word, data) {
		if (rows_has_word(span_of_string(checker->quotes), span_of(*word)))
			return;
	}
	for (guint i = 0; i < checker->shown->len; i++) {
		const Shown *shown = &g_array_index(checker->shown, Shown, i);
		gsize shared = 0;

		strv_foreach(word, data)
			shared += rows_has_word(span_of(shown->row->text), span_of(*word)) *
				  strlen(*word);
		best = shared > most ? shown : best;
		most = MAX(shared, most);
	}
	strv_foreach(word, best ? data : NULL) {
		if (rows_has_word(span_of(best->row->text), span_of(*word))) {
			add_quote(checker, best, *word);
			return;
		}
	}
}

Checked quotes_check(const char *reply, const GPtrArray *excerpts, guint count,
		     const char *question)
{
	g_autoptr(GArray) shown = g_array_new(FALSE, FALSE, sizeof(Shown));
	g_autoptr(GString) squeezed = g_string_new(NULL);
	g_autoptr(GString) mentions = squeeze(g_string_new(NULL), question);
	Checker checker = { shown, squeezed, mentions, g_string_new(NULL), g_string_new(NULL) };

	for (guint i = 0; i < count; i++)
		show_excerpt(&checker, excerpts->pdata[i]);
	check_lines(&checker, reply);
	add_backing(&checker, question);
	return (Checked){ g_string_free(checker.answer, FALSE),
			  g_string_free(checker.quotes, FALSE), checker.invented };
}
