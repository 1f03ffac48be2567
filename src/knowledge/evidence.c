#include "knowledge/evidence.h"

#include "knowledge/leads.h"

/* The most bytes that "..." may stand for. */
#define MAX_GAP 400

typedef struct {
	guint number;
	char *text;
	gsize start; /* in the squeezed text */
} Line;

/* Some or all lines of a file. */
typedef struct {
	GArray *lines;
	GString *squeezed; /* their text without blanks */
} Copy;

struct Evidence {
	Scope scope;
	GHashTable *given; /* path to Copy */
	GHashTable *read;  /* likewise; NULL for a file that cannot be read */
};

static void line_clear(void *line)
{
	g_free(((Line *)line)->text);
}

static Copy *copy_new(void)
{
	Copy *copy = g_new(Copy, 1);

	*copy = (Copy){ g_array_new(FALSE, FALSE, sizeof(Line)), g_string_new(NULL) };
	g_array_set_clear_func(copy->lines, line_clear);
	return copy;
}

static void copy_free(void *data)
{
	Copy *copy = data;

	if (!copy)
		return;
	g_array_unref(copy->lines);
	g_string_free(copy->squeezed, TRUE);
	g_free(copy);
}

/* Models reflow what they quote, and escape the quotation marks in it. */
static void squeeze(GString *out, const char *text)
{
	for (; *text; text++) {
		if (!g_ascii_isspace(*text) && *text != '\\')
			g_string_append_c(out, *text);
	}
}

static void copy_add(Copy *copy, guint number, const char *text)
{
	Line line = { number, g_strdup(text), copy->squeezed->len };

	g_array_append_val(copy->lines, line);
	squeeze(copy->squeezed, text);
}

Evidence *evidence_new(const Call *call, const char *material)
{
	Evidence *evidence = g_new0(Evidence, 1);
	g_auto(GStrv) lines = g_strsplit(material, "\n", -1);
	Copy *copy = NULL;

	evidence->scope = (Scope){ .call = call, .cage = call->cage };
	evidence->given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, copy_free);
	evidence->read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, copy_free);
	strv_foreach(line, lines) {
		char *rest;
		guint number = g_ascii_strtoull(*line, &rest, 10);

		if (g_str_has_prefix(*line, SOURCE_MARK)) {
			copy = copy_new();
			g_hash_table_insert(evidence->given, g_strdup(*line + strlen(SOURCE_MARK)),
					    copy);
		} else if (copy && *rest == ':') {
			copy_add(copy, number, rest + 1);
		}
	}
	return evidence;
}

void evidence_free(Evidence *evidence)
{
	g_hash_table_unref(evidence->given);
	g_hash_table_unref(evidence->read);
	g_free(evidence);
}

static Copy *read_copy(const Scope *scope, const char *path)
{
	g_autoptr(GString) text = NULL;
	struct stat status;
	g_autofree char *real = cage_resolve(scope->cage, path, &status, NULL);
	Copy *copy;

	if (real && status.st_size <= INDEX_MAX_FILE_BYTES)
		text = scope_read(scope, real, NULL, NULL);
	if (!text)
		return NULL;
	copy = copy_new();
	for (char *rest = text->str; rest && *rest;)
		copy_add(copy, copy->lines->len + 1, strsep(&rest, "\n"));
	return copy;
}

/* The model may have read more with its tools. `key` gets the path as it is kept. */
static const Copy *on_disk(Evidence *evidence, const char *path, void **key)
{
	void *copy;

	if (!g_hash_table_contains(evidence->read, path))
		g_hash_table_insert(evidence->read, g_strdup(path),
				    read_copy(&evidence->scope, path));
	g_hash_table_lookup_extended(evidence->read, path, key, &copy);
	return copy;
}

const char *evidence_path(Evidence *evidence, const char *name, const char *before)
{
	g_autofree char *tail = g_strconcat("/", name, NULL);
	void *path, *abridged = NULL;
	GHashTableIter iter;
	guint matches = 0;

	g_hash_table_iter_init(&iter, evidence->given);
	while (g_hash_table_iter_next(&iter, &path, NULL)) {
		if (strlen(path) >= strlen(name) && g_str_has_suffix(before, path))
			return path;
		if (g_str_has_suffix(path, tail) && matches++ == 0)
			abridged = path;
	}
	if (on_disk(evidence, name, &path))
		return path;
	return matches == 1 ? abridged : NULL;
}

static const char *copy_line(const Copy *copy, guint number)
{
	for (guint i = 0; copy && i < copy->lines->len; i++) {
		if (g_array_index(copy->lines, Line, i).number == number)
			return g_array_index(copy->lines, Line, i).text;
	}
	return NULL;
}

const char *evidence_line(Evidence *evidence, const char *path, guint line)
{
	return copy_line(g_hash_table_lookup(evidence->given, path), line)
		       ?: copy_line(on_disk(evidence, path, NULL), line);
}

/* The squeezed pieces between a quote's gaps. */
static GStrv pieces_of(const char *quote)
{
	g_autoptr(GString) text = g_string_new(NULL);

	squeeze(text, quote);
	g_string_replace(text, "…", " ", 0);
	g_string_replace(text, "...", " ", 0);
	/* People write `name()` for a function, whatever its parameters. */
	g_string_replace(text, "()", "( ", 0);
	return g_strsplit(g_strstrip(text->str), " ", -1);
}

static bool follows(const char *at, Strings pieces)
{
	strv_foreach(piece, pieces) {
		at = memmem(at, strnlen(at, MAX_GAP + strlen(*piece)), *piece, strlen(*piece));
		if (!at)
			return false;
		at += strlen(*piece);
	}
	return true;
}

static guint miss_by(guint line, guint first, guint last)
{
	if (!line)
		return G_MAXUINT;
	return line < first ? first - line : line - MIN(line, last);
}

static guint copy_find(const Copy *copy, Strings pieces, guint first, guint last)
{
	const Line *line = copy ? (const Line *)copy->lines->data : NULL;
	guint best = 0;

	if (!copy || !pieces[0])
		return 0;
	for (const char *at = copy->squeezed->str; (at = strstr(at, pieces[0])); at++) {
		while (line + 1 < (const Line *)copy->lines->data + copy->lines->len &&
		       copy->squeezed->str + line[1].start <= at)
			line++;
		if (miss_by(line->number, first, last) < miss_by(best, first, last) &&
		    follows(at, pieces))
			best = line->number;
	}
	return best;
}

guint evidence_find(Evidence *evidence, const char *path, const char *quote, guint first,
		    guint last)
{
	g_auto(GStrv) pieces = pieces_of(quote);
	const Copy *copy = g_hash_table_lookup(evidence->given, path);
	guint given = copy_find(copy, (Strings)pieces, first, last), present;

	if (miss_by(given, first, last) == 0)
		return given;
	present = copy_find(on_disk(evidence, path, NULL), (Strings)pieces, first, last);
	return miss_by(present, first, last) < miss_by(given, first, last) ? present : given;
}

static gboolean holds(void *path, void *copy, void *pieces)
{
	return copy_find(copy, pieces, 0, G_MAXUINT) != 0;
}

bool evidence_has(Evidence *evidence, const char *quote)
{
	g_auto(GStrv) pieces = pieces_of(quote);

	return !pieces[0] || g_hash_table_find(evidence->given, holds, pieces) ||
	       g_hash_table_find(evidence->read, holds, pieces);
}
