#include "json/jsonc.h"

#include "base/error.h"
#include "base/textfile.h"
#include "json/loose.h"
#include "json/raw.h"

#define BLANKS " \t"

/* Each piece is found anew, so a larger value is replaced whole, below its comments. */
#define MAX_PATCH_BYTES 16384

/* A member or an item, as offsets into the text, in this order. */
typedef struct {
	gsize begin; /* of the comments above it */
	gsize key, value, end;
	gsize comma; /* 0 for none */
	gsize after; /* past the comma, and past comments that end its line */
	char *name;  /* NULL for an item */
} Entry;

typedef GArray Entries;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entries, g_array_unref)

#define ENTRY(entries, index) (&g_array_index(entries, Entry, index))

typedef struct {
	GString *text;
	const char *line_end;
	char *step; /* one level of indentation */
} Editor;

static void assign(Editor *editor, gsize open, guint index, const char *value);

static const char *find_top(const char *text)
{
	return loose_skip_comments(textfile_skip_mark(text));
}

static const char *past_line_comments(const char *from)
{
	const char *at = from, *end;

	while ((end = loose_past_comment(at + strspn(at, BLANKS))))
		at = end;
	return strchr("\r\n", at[strspn(at, BLANKS)]) ? at : from;
}

static void entry_clear(void *entry)
{
	g_free(((Entry *)entry)->name);
}

/* Those of the object or array at `open`, in a text that loose_past() takes. */
static Entries *list_entries(const char *text, gsize open)
{
	Entries *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
	const char *at = past_line_comments(text + open + 1);

	g_array_set_clear_func(entries, entry_clear);
	while (!strchr("]}", *loose_skip_comments(at))) {
		Entry entry = { .begin = loose_skip(at) - text };
		const char *next;

		entry.key = (at = loose_skip_comments(at)) - text;
		if (text[open] == '{') {
			entry.name = loose_string(at);
			at = loose_skip_comments(loose_skip_comments(loose_past(at)) + 1);
		}
		entry.value = at - text;
		entry.end = (at = loose_past(at)) - text;
		if (*(next = loose_skip_comments(at)) == ',') {
			entry.comma = next - text;
			at = next + 1;
		}
		entry.after = (at = past_line_comments(at)) - text;
		g_array_append_val(entries, entry);
	}
	return entries;
}

/* Of twins the last, which is the one that counts. The number of entries when there is none. */
static guint find_member(const Entries *entries, const char *name)
{
	for (guint i = entries->len; i > 0; i--) {
		if (g_strcmp0(ENTRY(entries, i - 1)->name, name) == 0)
			return i - 1;
	}
	return entries->len;
}

static guint line_of(const char *text, gsize offset)
{
	guint line = 1;

	for (gsize i = 0; i < offset; i++)
		line += text[i] == '\n';
	return line;
}

static bool has_line_end(const char *text, gsize from, gsize to)
{
	return memchr(text + from, '\n', to - from);
}

/* A line end, and the indentation of the line that holds `offset`. */
static char *new_line_like(const Editor *editor, gsize offset)
{
	const char *text = editor->text->str, *before = memrchr(text, '\n', offset);
	const char *line = before ? before + 1 : text;

	return g_strdup_printf("%s%.*s", editor->line_end, (int)strspn(line, BLANKS), line);
}

static void splice(Editor *editor, gsize from, gsize to, const char *with)
{
	g_string_insert(g_string_erase(editor->text, from, to - from), from, with);
}

/* The comments within a stretch, each followed by `new_line`. */
static char *gather_comments(const char *text, gsize from, gsize to, const char *new_line)
{
	GString *out = g_string_new(NULL);

	for (const char *at = text + from, *end; at < text + to; at = end) {
		if ((end = loose_past_comment(at)))
			g_string_append(g_string_append_len(out, at, end - at), new_line);
		else
			end = strchr("\"'", *at) ? loose_past(at) : at + 1;
	}
	return g_string_free(out, FALSE);
}

/* Objects get a line for each member, unless `new_line` is NULL; arrays stay on one. */
static void lay_out(const Editor *editor, const char *value, const char *new_line, GString *out)
{
	g_autoptr(Entries) entries = strchr("[{", *value) ? list_entries(value, 0) : NULL;
	g_autofree char *inner =
		new_line && *value == '{' ? g_strconcat(new_line, editor->step, NULL) : NULL;

	if (!entries || entries->len == 0) {
		g_string_append_len(out, value, loose_past(value) - value);
		return;
	}
	g_string_append_c(out, *value);
	for (guint i = 0; i < entries->len; i++) {
		const Entry *entry = ENTRY(entries, i);

		g_string_append_printf(out, "%s%s%.*s%s", i ? "," : "", inner ?: (i ? " " : ""),
				       (int)(entry->value - entry->key), value + entry->key,
				       entry->name ? " " : "");
		lay_out(editor, value + entry->value, inner, out);
	}
	g_string_append_printf(out, "%s%c", inner ? new_line : "", *value == '{' ? '}' : ']');
}

/* Entries are easier to move when each has a comma. Returns whether that changed anything. */
static bool set_last_comma(Editor *editor, gsize open, bool wanted)
{
	g_autoptr(Entries) entries = list_entries(editor->text->str, open);
	const Entry *last = entries->len ? ENTRY(entries, entries->len - 1) : NULL;

	if (last && wanted && !last->comma)
		splice(editor, last->end, last->end, ",");
	else if (last && !wanted && last->comma)
		splice(editor, last->comma, last->comma + 1, "");
	else
		return !last;
	return true;
}

/* What begins a line among these entries, or NULL if they share their lines. */
static char *new_line_among(const Editor *editor, gsize open, const Entries *entries)
{
	const char *text = editor->text->str;
	gsize top = find_top(text) - text;
	g_autofree char *outer = NULL;

	if (entries->len > 0) {
		gsize from = entries->len > 1 ? ENTRY(entries, entries->len - 2)->end : open;
		gsize key = ENTRY(entries, entries->len - 1)->key;

		return has_line_end(text, from, key) ? new_line_like(editor, key) : NULL;
	}
	if (open != top && !has_line_end(text, top, open))
		return NULL;
	outer = new_line_like(editor, open);
	return g_strconcat(outer, editor->step, NULL);
}

/* Makes `body`, which has its comma and may have comments, the entry at `index`. */
static void paste(Editor *editor, gsize open, guint index, const char *body, bool ends_line)
{
	const char *text = editor->text->str;
	g_autoptr(Entries) entries = list_entries(text, open);
	g_autofree char *new_line = new_line_among(editor, open, entries);
	g_autofree char *outer = new_line_like(editor, open);
	g_autofree char *with = NULL;
	const char *gap = new_line ?: (ends_line ? outer : " ");
	gsize at;

	if (index < entries->len) {
		at = ENTRY(entries, index)->begin;
		with = g_strconcat(body, gap, NULL);
	} else if (index > 0) {
		const Entry *last = ENTRY(entries, index - 1);

		at = last->after;
		with = g_strconcat(new_line ?: (at > last->comma + 1 ? outer : " "), body, NULL);
	} else {
		gsize close = loose_skip_comments(text + open + 1) - text;

		at = past_line_comments(text + open + 1) - text;
		with = g_strconcat(new_line ?: (at > open + 1 ? outer : ""), body,
				   new_line && !has_line_end(text, at, close) ? outer : "", NULL);
	}
	splice(editor, at, at, with);
}

/* Takes out an entry with its comments, and the white space on one side of it. */
static void cut(Editor *editor, const Entry *entry, bool is_first)
{
	const char *text = editor->text->str;
	gsize before = entry->begin, next = loose_skip(text + entry->after) - text;
	bool ends_line = has_line_end(text, entry->after, next);

	while (g_ascii_isspace(text[before - 1]))
		before--;
	if (has_line_end(text, before, entry->begin) ? !ends_line : is_first)
		splice(editor, entry->begin, next, "");
	else
		splice(editor, before, entry->after, "");
}

static void add(Editor *editor, gsize open, guint index, const char *name, const char *value)
{
	bool borrowed = set_last_comma(editor, open, true);
	g_autoptr(Entries) entries = list_entries(editor->text->str, open);
	g_autofree char *new_line = new_line_among(editor, open, entries);
	g_autoptr(GString) body = g_string_new(NULL);

	if (name) {
		json_quote(body, name, -1);
		g_string_append(body, ": ");
	}
	lay_out(editor, value, new_line, body);
	paste(editor, open, index, g_string_append_c(body, ',')->str, false);
	set_last_comma(editor, open, !borrowed);
}

static void drop(Editor *editor, gsize open, guint index)
{
	bool borrowed = set_last_comma(editor, open, true);
	const char *text = editor->text->str;
	g_autoptr(Entries) entries = list_entries(text, open);
	const Entry *entry = ENTRY(entries, index);
	g_autofree char *new_line = new_line_like(editor, entry->key);
	g_autofree char *comments = gather_comments(text, entry->begin, entry->after, new_line);
	gsize next = loose_skip(text + entry->after) - text;

	if (!*comments)
		cut(editor, entry, index == 0);
	else if (has_line_end(text, entry->after, next))
		splice(editor, entry->begin, entry->after, g_strchomp(comments));
	else
		splice(editor, entry->begin, next, comments);
	set_last_comma(editor, open, !borrowed);
}

static void move_up(Editor *editor, gsize open, guint from, guint to)
{
	bool borrowed = set_last_comma(editor, open, true);
	g_autoptr(Entries) entries = list_entries(editor->text->str, open);
	const Entry *entry = ENTRY(entries, from);
	g_autofree char *body =
		g_strndup(editor->text->str + entry->begin, entry->after - entry->begin);

	cut(editor, entry, false);
	paste(editor, open, to, body, entry->after > entry->comma + 1);
	set_last_comma(editor, open, !borrowed);
}

static void set_member(Editor *editor, gsize open, const char *name, const char *value)
{
	for (;;) {
		g_autoptr(Entries) entries = list_entries(editor->text->str, open);
		guint index = find_member(entries, name);

		if (value && index < entries->len)
			assign(editor, open, index, value);
		else if (value)
			add(editor, open, index, name, value);
		if (value || index == entries->len)
			return;
		drop(editor, open, index);
	}
}

static void patch_object(Editor *editor, gsize open, const char *value)
{
	g_autoptr(Entries) had = list_entries(editor->text->str, open);
	g_autoptr(Entries) wanted = list_entries(value, 0);

	for (guint i = 0; i < wanted->len; i++)
		set_member(editor, open, ENTRY(wanted, i)->name, value + ENTRY(wanted, i)->value);
	for (guint i = 0; i < had->len; i++) {
		if (ENTRY(had, i)->name && find_member(wanted, ENTRY(had, i)->name) == wanted->len)
			set_member(editor, open, ENTRY(had, i)->name, NULL);
	}
}

static void patch_array(Editor *editor, gsize open, const char *value)
{
	g_autoptr(Entries) wanted = list_entries(value, 0);

	for (guint to = 0;; to++) {
		g_autoptr(Entries) had = list_entries(editor->text->str, open);
		g_autofree char *item = NULL;
		guint from = to;

		if (to == wanted->len) {
			for (from = had->len; from > to; from--)
				drop(editor, open, from - 1);
			return;
		}
		item = loose_copy(value + ENTRY(wanted, to)->value);
		for (; from < had->len; from++) {
			g_autofree char *old =
				loose_copy(editor->text->str + ENTRY(had, from)->value);

			if (g_strcmp0(old, item) == 0)
				break;
		}
		if (from == had->len)
			add(editor, open, to, NULL, item);
		else if (from > to)
			move_up(editor, open, from, to);
	}
}

/* A value that has several lines or comments is changed piece by piece, so that they stay put. */
static void assign(Editor *editor, gsize open, guint index, const char *value)
{
	const char *text = editor->text->str;
	g_autoptr(Entries) entries = list_entries(text, open);
	const Entry *entry = ENTRY(entries, index);
	g_autofree char *new_line = new_line_like(editor, entry->key);
	g_autofree char *comments = gather_comments(text, entry->value, entry->end, new_line);
	bool spread = has_line_end(text, entry->value, entry->end);
	g_autoptr(GString) laid = g_string_new(NULL);

	if ((*comments || spread) && *value == text[entry->value] && strchr("[{", *value) &&
	    entry->end - entry->value + (loose_past(value) - value) <= MAX_PATCH_BYTES) {
		(*value == '{' ? patch_object : patch_array)(editor, entry->value, value);
		return;
	}
	lay_out(editor, value, spread ? new_line : NULL, laid);
	splice(editor, entry->value, entry->end, laid->str);
	splice(editor, entry->key, entry->key, comments);
}

static char *wrap(Strings path, const char *value)
{
	GString *out = g_string_new(NULL);

	strv_foreach(name, path) {
		json_quote(g_string_append_c(out, '{'), *name, -1);
		g_string_append_c(out, ':');
	}
	g_string_append(out, value);
	strv_foreach(name, path)
		g_string_append_c(out, '}');
	return g_string_free(out, FALSE);
}

static bool set_path(Editor *editor, gsize open, Strings path, const char *value, GError **error)
{
	const char *text = editor->text->str;
	g_autoptr(Entries) entries = list_entries(text, open);
	guint index = find_member(entries, *path);
	gsize inner = index < entries->len ? ENTRY(entries, index)->value : 0;
	g_autofree char *wrapped = value ? wrap(path + 1, value) : NULL;

	if (path[1] && inner && text[inner] == '{')
		return set_path(editor, inner, path + 1, value, error);
	if (path[1] && inner && !g_str_has_prefix(text + inner, "null"))
		return error_set(error, ERR_INVALID, "line %u: '%s' is no object; make it one",
				 line_of(text, inner), *path);
	if (value || !path[1])
		set_member(editor, open, *path, wrapped);
	return true;
}

static char *find_step(const char *text)
{
	const char *first = loose_skip_comments(find_top(text) + 1), *line = first;

	while (strchr(BLANKS, line[-1]))
		line--;
	return line[-1] == '\n' && line < first ? g_strndup(line, first - line) : g_strdup("  ");
}

json_object *jsonc_parse(const char *text, GError **error)
{
	const char *top = find_top(text);
	g_autoptr(json_object) json = json_parse_typed(*top ? text : "{}", -1, error);

	if (json && !json_object_is_type(json, json_type_object))
		error_set(error, ERR_INVALID, "line %u: expected an object, like {\"key\": ...}",
			  line_of(text, top - text));
	else
		return g_steal_pointer(&json);
	return NULL;
}

/* json-c takes 05.2 and 4096. for numbers, and loose_copy() would make strings of them. */
static bool is_almost_json(const char *value)
{
	g_autoptr(json_object) taken = json_parse(value, -1, NULL);

	return taken && !raw_parse(value, strlen(value)).text;
}

char *jsonc_set(const char *text, Strings path, const char *value, GError **error)
{
	g_autoptr(json_object) json = jsonc_parse(text, error);
	g_autoptr(GString) out = g_string_new(text);
	g_autofree char *compact = value && !is_almost_json(value) ? loose_copy(value) : NULL;
	g_autofree char *step = NULL;
	Editor editor = { .text = out, .line_end = strstr(text, "\r\n") ? "\r\n" : "\n" };

	if (!json)
		return NULL;
	if (!*find_top(text) && *textfile_skip_mark(text) && !g_str_has_suffix(text, "\n"))
		g_string_append(out, editor.line_end);
	if (!*find_top(text))
		g_string_append_printf(out, "{}%s", editor.line_end);
	if (!loose_past(find_top(out->str)) || (value && !compact)) {
		error_set(error, ERR_INVALID,
			  "a value is no plain JSON, or is nested too deeply; change it by hand");
		return NULL;
	}
	editor.step = step = find_step(out->str);
	if (!set_path(&editor, find_top(out->str) - out->str, path, compact, error))
		return NULL;
	return g_string_free(g_steal_pointer(&out), FALSE);
}

/* The member with the longest name that the dotted `key` begins with. */
static const Entry *match_key(const Entries *entries, const char *key)
{
	const Entry *best = NULL;

	for (guint i = 0; i < entries->len; i++) {
		const char *name = ENTRY(entries, i)->name;

		if (name && g_str_has_prefix(key, name) && strchr(".", key[strlen(name)]) &&
		    (!best || strlen(name) >= strlen(best->name)))
			best = ENTRY(entries, i);
	}
	return best;
}

GStrv jsonc_trace(const char *text, const char *key, guint *line)
{
	g_autoptr(GStrvBuilder) path = g_strv_builder_new();
	gsize open = find_top(text) - text;

	*line = 0;
	while (*key && text[open] == '{' && loose_past(text + open)) {
		g_autoptr(Entries) entries = list_entries(text, open);
		const Entry *entry = match_key(entries, key);

		if (!entry)
			break;
		g_strv_builder_add(path, entry->name);
		*line = line_of(text, entry->key);
		key += strlen(entry->name);
		key += *key == '.';
		open = entry->value;
	}
	return g_strv_builder_end(path);
}

static bool check_twins(const char *text, gsize open, GError **error)
{
	g_autoptr(Entries) entries = strchr("[{", text[open]) ? list_entries(text, open) : NULL;
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; entries && i < entries->len; i++) {
		Entry *entry = ENTRY(entries, i);
		const Entry *twin = entry->name ? g_hash_table_lookup(seen, entry->name) : NULL;

		if (twin)
			return error_set(error, ERR_INVALID,
					 "line %u: '%.80s' is also on line %u; join the two",
					 line_of(text, entry->key), entry->name,
					 line_of(text, twin->key));
		if (entry->name)
			g_hash_table_insert(seen, entry->name, entry);
		if (!check_twins(text, entry->value, error))
			return false;
	}
	return true;
}

bool jsonc_check_twins(const char *text, GError **error)
{
	const char *top = find_top(text);

	return !loose_past(top) || check_twins(text, top - text, error);
}
