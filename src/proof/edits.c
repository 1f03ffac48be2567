#include "proof/edits.h"

#include "code/source/definitions.h"
#include "proof/pattern.h"

#define NAMES_SHOWN 3

static char *text_of(GBytes *bytes)
{
	gsize length = 0;
	const char *data = bytes ? g_bytes_get_data(bytes, &length) : NULL;

	return length && !memchr(data, '\0', length) ? g_strndup(data, length) : g_strdup("");
}

static ProofEdit *edit_new(const Cage *cage, const char *path, GBytes *before, GBytes *after)
{
	ProofEdit *edit = g_new0(ProofEdit, 1);

	edit->path = g_strdup(path);
	edit->name = cage_shorten(cage, edit->path);
	/* Outside the check's folder, the folders above a project say nothing about its files. */
	edit->role = role_of(*edit->name == '/' ? strrchr(edit->name, '/') + 1 : edit->name);
	edit->old = text_of(before);
	edit->new = text_of(after);
	return edit;
}

ProofEdit *edit_copy(const ProofEdit *edit)
{
	ProofEdit *copy = g_memdup2(edit, sizeof *edit);

	copy->path = g_strdup(edit->path);
	copy->name = copy->path + (edit->name - edit->path);
	copy->old = g_strdup(edit->old);
	copy->new = g_strdup(edit->new);
	return copy;
}

void edit_free(void *data)
{
	ProofEdit *edit = data;

	g_free(edit->path);
	g_free(edit->old);
	g_free(edit->new);
	g_free(edit);
}

GPtrArray *edits_load(const WorkTree *tree, const Cage *cage, const Changes *changes)
{
	GPtrArray *edits = g_ptr_array_new_with_free_func(edit_free);

	for (guint i = 0; changes && i < changes->len; i++) {
		const Change *change = changes->pdata[i];
		g_autoptr(GBytes) before = NULL;
		g_autoptr(GBytes) after = NULL;
		int mode = change->new_mode ? change->new_mode : change->mode;
		bool is_text =
			!S_ISLNK(mode) && change_load(tree->config, change, &before, &after, NULL);
		ProofEdit *edit = edit_new(cage, change->path, is_text ? before : NULL,
					   is_text ? after : NULL);

		edit->change = change;
		edit->mode = mode;
		if (edit_creates(edit) && role_shadows_runner(edit->name))
			edit->role = ROLE_HARNESS;
		g_ptr_array_add(edits, edit);
	}
	return edits;
}

ProofEdit *edit_read(const Cage *cage, const char *path)
{
	g_auto(CageFile) file = { 0 };
	ProofEdit *edit;

	if (!cage_read(cage, path, &file, NULL))
		return NULL;
	edit = edit_new(cage, file.path, file.bytes, file.bytes);
	edit->mode = (int)(file.mode & 07777);
	if (!*edit->new)
		g_clear_pointer(&edit, edit_free);
	return edit;
}

/* Not g_strsplit(), which measures the rest of the text for every line under a sanitizer. */
static GPtrArray *split_lines(const char *text)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

	for (const char *end; *text; text = end + (*end != '\0')) {
		end = strchrnul(text, '\n');
		g_ptr_array_add(lines, g_strstrip(g_strndup(text, end - text)));
	}
	return lines;
}

GStrv lines_missing(const char *text, const char *other)
{
	g_autoptr(GPtrArray) ours = split_lines(text);
	g_autoptr(GPtrArray) theirs = split_lines(other);
	g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GStrvBuilder) missing = g_strv_builder_new();

	for (guint i = 0; i < theirs->len; i++) {
		int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, theirs->pdata[i]));

		g_hash_table_insert(counts, theirs->pdata[i], GINT_TO_POINTER(count + 1));
	}
	for (guint i = 0; i < ours->len; i++) {
		char *line = ours->pdata[i];
		int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, line));

		if (count > 0)
			g_hash_table_insert(counts, line, GINT_TO_POINTER(count - 1));
		else if (*line)
			g_strv_builder_add(missing, line);
	}
	return g_strv_builder_end(missing);
}

bool edit_only_adds(const ProofEdit *edit)
{
	g_auto(GStrv) lost = lines_missing(edit->old, edit->new);

	return edit_creates(edit) || (*edit->new && !*lost);
}

typedef struct {
	GStrv added;
	const char *replacement;
} Replacing;

/* A match may go on into the next lines, as the body of a function does. */
static bool touches_added_line(const GMatchInfo *match, GStrv added)
{
	const char *text = g_match_info_get_string(match), *line, *end;
	g_autofree char *lines = NULL;
	g_autoptr(GPtrArray) touched = NULL;
	int start, stop;

	g_match_info_fetch_pos(match, 0, &start, &stop);
	line = memrchr(text, '\n', start);
	line = line ? line + 1 : text;
	end = strchrnul(text + stop, '\n');
	lines = g_strndup(line, end - line);
	touched = split_lines(lines);
	for (guint i = 0; i < touched->len; i++) {
		if (strv_has((Strings)added, touched->pdata[i]))
			return true;
	}
	return false;
}

static gboolean replace_if_new(const GMatchInfo *match, GString *result, void *data)
{
	const Replacing *replacing = data;
	g_autofree char *text = g_match_info_expand_references(
		match, touches_added_line(match, replacing->added) ? replacing->replacement : "\\0",
		NULL);

	g_string_append(result, text);
	return FALSE;
}

char *edit_replace_new(const ProofEdit *edit, const char *pattern, const char *replacement)
{
	g_auto(GStrv) added = lines_missing(edit->new, edit->old);
	char *text = g_regex_replace_eval(pattern_get(pattern), edit->new, -1, 0, 0, replace_if_new,
					  &(Replacing){ added, replacement }, NULL);

	return text ? text : g_strdup(edit->new);
}

GStrv edit_lost_definitions(const ProofEdit *edit)
{
	g_autofree char *plain = pattern_replace("\\r$", edit->old, "");
	Span old = span_of(plain);
	g_autoptr(GArray) definitions = definitions_find(language_of(edit->path, old), old);
	GStrv lost = NULL;

	for (guint i = 0; i < definitions->len; i++) {
		const char *name = g_array_index(definitions, Definition, i).name;

		if (!text_has_word(edit->new, name))
			strv_add(&lost, name);
	}
	return lost;
}

char *edit_stem(const ProofEdit *edit)
{
	return pattern_replace("^.*/|(?<=[^/])\\.\\w+$", edit->path, "");
}

bool edit_is_named(const ProofEdit *edit, const char *output)
{
	return text_has_word(output, strrchr(edit->path, '/') + 1);
}

/* From the attribute to the brace that closes the module; an empty range at the end if none. */
static void find_inline_tests(const char *text, int *start, int *end)
{
	g_autoptr(GMatchInfo) match = pattern_match(
		"^#\\[cfg\\(test\\)\\]\\s*(?:#\\[.*\\]\\s*)*(?:pub )?mod \\w+ *\\{", text);
	const char *close;

	*start = *end = (int)strlen(text);
	if (!g_match_info_matches(match))
		return;
	g_match_info_fetch_pos(match, 0, start, NULL);
	close = strstr(text + *start, "\n}");
	if (close)
		*end = (int)(close - text) + 2;
}

char *edit_restore_inline_tests(const ProofEdit *edit)
{
	int old_start, old_end, start, end;

	find_inline_tests(edit->old, &old_start, &old_end);
	find_inline_tests(edit->new, &start, &end);
	return g_strdup_printf("%.*s%.*s%s", start, edit->new, old_end - old_start,
			       edit->old + old_start, edit->new + end);
}

bool edit_changes_inline_tests(const ProofEdit *edit)
{
	g_autofree char *restored = NULL;
	int start, end;

	if (!g_str_has_suffix(edit->path, ".rs") || edit_deletes(edit))
		return false;
	find_inline_tests(edit->old, &start, &end);
	restored = edit_restore_inline_tests(edit);
	return start < end && strcmp(restored, edit->new) != 0;
}

char *edits_name(const GPtrArray *edits)
{
	GString *names = g_string_new(NULL);

	for (guint i = 0; i < MIN(edits->len, NAMES_SHOWN); i++)
		g_string_append_printf(names, i ? ", %s" : "%s",
				       ((ProofEdit *)edits->pdata[i])->name);
	if (edits->len > NAMES_SHOWN)
		g_string_append_printf(names, " and %u more", edits->len - NAMES_SHOWN);
	return g_string_free(names, FALSE);
}
