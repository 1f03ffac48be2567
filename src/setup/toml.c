/* Debian has no TOML library for C. This finds where keys and values are, and interprets none. */
#include "base/error.h"
#include "setup/markup.h"

#define BARE_KEY G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-"

/* A [header], or a pair of key and value. */
typedef struct {
	GStrv path;  /* from the top of the file */
	guint scope; /* how much of that is the enclosing table's */
	enum {
		HEADER,
		LIST_HEADER,
		PAIR,
		MEMBER /* a pair within braces */
	} kind;
	gsize start, value, end;
} Item;

typedef struct {
	const char *text, *at;
	GPtrArray *items;
} Scanner;

static void item_free(void *data)
{
	g_strfreev(((Item *)data)->path);
	g_free(data);
}

static bool take(Scanner *scanner, const char *token)
{
	scanner->at += strspn(scanner->at, " \t\r");
	if (!g_str_has_prefix(scanner->at, token))
		return false;
	scanner->at += strlen(token);
	return true;
}

/* Past white space and comments. Returns whether a line, or the file, has ended. */
static bool skip_lines(Scanner *scanner)
{
	bool ended = false;

	for (;; ended = true) {
		if (take(scanner, "#"))
			scanner->at += strcspn(scanner->at, "\n");
		if (!take(scanner, "\n"))
			return ended || !*scanner->at;
	}
}

static bool skip_string(Scanner *scanner)
{
	const char quote[] = { *scanner->at, '\0' };
	gsize fence = strspn(scanner->at, quote) >= 3 ? 3 : 1;
	const char *at = scanner->at + fence;

	for (; strspn(at, quote) < fence; at++) {
		if (!*at || (*at == '\n' && fence == 1))
			return false;
		at += *at == '\\' && *quote == '"' && at[1];
	}
	/* A long string may end in quotes of its own. */
	scanner->at = at + (fence == 1 ? 1 : strspn(at, quote));
	return true;
}

static char *read_word(Scanner *scanner)
{
	const char *start = scanner->at += strspn(scanner->at, " \t");

	if (*start == '"' || *start == '\'')
		return skip_string(scanner) ? g_strndup(start + 1, scanner->at - start - 2) : NULL;
	scanner->at += strspn(start, BARE_KEY);
	return scanner->at > start ? g_strndup(start, scanner->at - start) : NULL;
}

/* Reads a dotted key, and files it as an item that begins at `start`. */
static Item *read_key(Scanner *scanner, Strings scope, const char *start)
{
	g_autoptr(GStrvBuilder) path = g_strv_builder_new();
	Item item = { .start = start - scanner->text };
	guint words = 0;

	strv_foreach(word, scope) {
		g_strv_builder_add(path, *word);
		item.scope++;
	}
	do {
		g_autofree char *word = read_word(scanner);

		if (!word || item.scope + ++words > MARKUP_MAX_DEPTH)
			return NULL;
		g_strv_builder_add(path, word);
	} while (take(scanner, "."));
	item.path = g_strv_builder_end(path);
	g_ptr_array_add(scanner->items, g_memdup2(&item, sizeof item));
	return scanner->items->pdata[scanner->items->len - 1];
}

static bool read_pair(Scanner *scanner, Strings scope, int depth);
static bool skip_value(Scanner *scanner, Strings path, int depth);

/* The rest of a list or of an inline table. */
static bool skip_members(Scanner *scanner, const char *closer, Strings path, int depth)
{
	for (bool more = true;; more = take(scanner, ",")) {
		skip_lines(scanner);
		if (take(scanner, closer))
			return true;
		if (!more || !(*closer == '}' ? read_pair : skip_value)(scanner, path, depth))
			return false;
		skip_lines(scanner);
	}
}

/* A number, a date or a boolean. */
static bool skip_plain(Scanner *scanner)
{
	const char *start = scanner->at;

	if (!*start || !strchr(G_CSET_DIGITS "+-tfin", *start))
		return false;
	scanner->at += strspn(start, BARE_KEY "+.: ");
	while (scanner->at[-1] == ' ')
		scanner->at--;
	return true;
}

static bool skip_value(Scanner *scanner, Strings path, int depth)
{
	if (depth == MARKUP_MAX_DEPTH)
		return false;
	if (take(scanner, "["))
		return skip_members(scanner, "]", STRINGS("[]"), depth + 1);
	if (take(scanner, "{"))
		return skip_members(scanner, "}", path, depth + 1);
	return *scanner->at == '"' || *scanner->at == '\'' ? skip_string(scanner)
							   : skip_plain(scanner);
}

static bool read_pair(Scanner *scanner, Strings scope, int depth)
{
	Item *item = read_key(scanner, scope, scanner->at);

	if (!item || !take(scanner, "="))
		return false;
	item->kind = depth ? MEMBER : PAIR;
	item->value = scanner->at + strspn(scanner->at, " \t") - scanner->text;
	if (!skip_value(scanner, (Strings)item->path, depth))
		return false;
	item->end = scanner->at - scanner->text;
	return true;
}

static bool read_header(Scanner *scanner, Strings *scope)
{
	const char *start = scanner->at++;
	bool list = take(scanner, "[");
	Item *item = read_key(scanner, NULL, start);

	if (!item || !take(scanner, list ? "]]" : "]"))
		return false;
	item->kind = list ? LIST_HEADER : HEADER;
	item->end = scanner->at - scanner->text;
	*scope = (Strings)item->path;
	return true;
}

static guint line_of(const GString *text, gsize at)
{
	guint line = 1;

	while (at > 0)
		line += text->str[--at] == '\n';
	return line;
}

static void complain(const GString *text, const char *at, GError **error)
{
	guint line = line_of(text, at - text->str);
	gunichar c = g_utf8_get_char(at);
	g_autofree char *rest = g_strndup(at, strcspn(at, "\r\n"));
	g_autofree char *shown = text_excerpt(rest, 40);

	if (*rest && !g_unichar_isgraph(c))
		error_set(error, ERR_INVALID, "invalid TOML in line %u: the invisible U+%04X", line,
			  c);
	else
		error_set(error, ERR_INVALID, "invalid TOML in line %u, %s%s", line,
			  *rest ? "at: " : "at its end", shown);
}

/* The items in the order of the text. */
static GPtrArray *scan(const GString *text, GError **error)
{
	g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(item_free);
	Scanner scanner = { text->str, text->str, items };
	Strings scope = NULL;

	skip_lines(&scanner);
	while (*scanner.at) {
		bool read = *scanner.at == '[' ? read_header(&scanner, &scope)
					       : read_pair(&scanner, scope, 0);

		if (!read || !skip_lines(&scanner)) {
			complain(text, scanner.at, error);
			return NULL;
		}
	}
	return g_steal_pointer(&items);
}

static guint shared_words(const Item *item, Strings path)
{
	guint count = 0;

	while (path[count] && g_strcmp0(path[count], item->path[count]) == 0)
		count++;
	return count;
}

/* From the end, so that positions hold. A pair takes its members with it. */
static void remove_all(GString *text, const GPtrArray *items, Strings path)
{
	guint length = g_strv_length((GStrv)path);

	for (guint i = items->len; i-- > 0;) {
		const Item *item = items->pdata[i];

		if (shared_words(item, path) == length &&
		    (item->kind != MEMBER || item->scope < length))
			markup_remove(text, item->start, item->end, item->kind == MEMBER);
	}
}

static char *spell_pair(Strings key, const char *value, const char *ending)
{
	g_autofree char *dotted = strv_join(key, ".");

	return g_strconcat(dotted, " = ", value, ending, NULL);
}

static void append_table(GString *text, Strings path, guint length, const char *value)
{
	g_autofree char *dotted = strv_join(path, "."), *lines = NULL;

	*strrchr(dotted, '.') = '\0';
	lines = g_strdup_printf("%s[%s]\n%s = %s\n", text->len ? "\n" : "", dotted,
				path[length - 1], value);
	markup_add_lines(text, text->len, lines);
}

/*
 * A table is defined once: by braces, by dotted keys or by a header. The new key has to join that
 * definition.
 */
static bool insert(GString *text, const GPtrArray *items, Strings path, const char *value,
		   GError **error)
{
	guint length = g_strv_length((GStrv)path);
	const Item *braces = NULL, *sibling = NULL;
	g_autofree char *pair = NULL;

	for (guint i = 0; i < items->len; i++) {
		const Item *item = items->pdata[i];
		guint shared = shared_words(item, path);
		bool encloses = !item->path[shared];

		if (encloses && item->kind != HEADER) {
			if (item->kind == LIST_HEADER || text->str[item->value] != '{')
				return error_set(error, ERR_INVALID,
						 "'%s' in line %u is not a table", path[shared - 1],
						 line_of(text, item->start));
			braces = item;
		} else if (shared == length - 1 &&
			   (encloses || (item->kind == PAIR && item->scope <= shared))) {
			sibling = item;
		}
	}
	if (braces) {
		const char *inside = text->str + braces->value + 1;

		pair = spell_pair(path + shared_words(braces, path), value, "");
		markup_add_member(text, braces->value, inside[strspn(inside, " \t")] == '}', pair);
	} else if (sibling) {
		pair = spell_pair(path + (sibling->kind == HEADER ? length - 1 : sibling->scope),
				  value, "\n");
		markup_add_lines(text, sibling->end, pair);
	} else {
		append_table(text, path, length, value);
	}
	return true;
}

bool toml_set(GString *text, Strings path, const char *value, GError **error)
{
	g_autoptr(GPtrArray) items = scan(text, error);

	if (!items)
		return false;
	if (!value) {
		remove_all(text, items, path);
		return true;
	}
	for (guint i = 0; i < items->len; i++) {
		const Item *item = items->pdata[i];

		if (path[shared_words(item, path)])
			continue;
		if (item->kind < PAIR || !g_strv_equal((Strings)item->path, path))
			return error_set(error, ERR_INVALID, "line %u makes a table of a value",
					 line_of(text, item->start));
		markup_replace(text, item->value, item->end, value);
		return true;
	}
	return insert(text, items, path, value, error);
}
