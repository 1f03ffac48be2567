#include "code/patch.h"

#include "base/error.h"
#include "code/merge/blocks.h"
#include "code/merge/merge.h"
#include "code/repeats.h"
#include "code/source/definitions.h"
#include "code/source/literals.h"
#include "code/source/rows.h"

#define MAX_BLOCKS 200

/* A file, as the blocks so far have left it. */
typedef struct {
	PatchFile *file;
	GBytes *bytes;
	int first_line, last_line;
	bool changed_by_block; /* by one that is no replacement */
} Target;

typedef struct {
	const Patch *patch;
	Target *targets;
	Target *aim, *named; /* the last that a replacement was for */
	guint block_count;
	bool cut_off;
	bool failed; /* the block that was not placed was no chatter */
} Patching;

static bool is_path(const char *path, Span name)
{
	Span own = span_of(path), shorter, longer;

	name.start += literal_begins(name, "./") ? 2 : 0;
	shorter = span_length(own) < span_length(name) ? own : name;
	longer = span_length(own) < span_length(name) ? name : own;
	if (span_length(shorter) < span_length(longer)) {
		longer.start = longer.end - span_length(shorter);
		if (longer.start[-1] != '/')
			return false;
	}
	return span_equal(shorter, longer);
}

/* The one file that `name` can mean, or NULL. */
static Target *find_named(const Patching *patching, Span name)
{
	Target *found = NULL;
	int count = 0;

	for (guint i = 0; name.start && i < patching->patch->count; i++) {
		if (span_equal(span_of(patching->targets[i].file->path), name))
			return &patching->targets[i];
		if (is_path(patching->targets[i].file->path, name) && count++ == 0)
			found = &patching->targets[i];
	}
	return count == 1 ? found : NULL;
}

/* The one file that a sentence mentions, or NULL. */
static Target *find_mentioned(const Patching *patching, Span line)
{
	Target *found = NULL;

	for (guint i = 0; line.start && i < patching->patch->count; i++) {
		const char *path = patching->targets[i].file->path, *slash = strrchr(path, '/');

		if (!rows_has_word(line, span_of(slash ? slash + 1 : path)))
			continue;
		if (found)
			return NULL;
		found = &patching->targets[i];
	}
	return found;
}

static Span view_of(GBytes *bytes)
{
	gsize size = 0;
	const char *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;

	return size ? (Span){ data, data + size } : span_of("");
}

static bool is_quoted_from(GBytes *bytes, Span text)
{
	g_auto(Document) document = { 0 };

	return document_open(&document, bytes) &&
	       rows_count_shared(document.text, text) == rows_count_lines(text);
}

/* Whether the file has the lines that are sought, or a definition that the block has. */
static bool fits(const Target *target, const Block *block)
{
	g_auto(Document) document = { 0 };
	g_autoptr(GArray) olds = NULL;
	g_autoptr(GArray) news = NULL;
	const Language *language;

	if (!target->bytes || !document_open(&document, target->bytes))
		return false;
	if (block->search)
		return block->search->len > 0 &&
		       is_quoted_from(target->bytes, span_of_string(block->search));
	language = language_of(target->file->path, document.text);
	olds = definitions_find(language, document.text);
	news = definitions_find(language, span_of_string(block->text));
	for (guint i = 0; i < olds->len && news->len > 0; i++) {
		if (definitions_match(olds, i, g_array_index(news, Definition, 0).name))
			return true;
	}
	return false;
}

static Target *find_by_content(const Patching *patching, const Block *block)
{
	Target *found = NULL, *mentioned = find_mentioned(patching, block->label);
	Target *usual = block->search && patching->named ? patching->named : patching->aim;
	int count = 0;

	if (patching->patch->count == 1)
		return patching->targets;
	/* "Tests for cart.py:" does not put them there, so a mention counts only with more
	 * evidence. */
	if (usual && !usual->bytes && !block->search)
		return usual;
	if (mentioned && (!mentioned->bytes || fits(mentioned, block)))
		return mentioned;
	if (usual && fits(usual, block))
		return usual;
	for (guint i = 0; i < patching->patch->count; i++) {
		if (fits(&patching->targets[i], block) && count++ == 0)
			found = &patching->targets[i];
	}
	return count == 1 ? found : usual;
}

/* As opposed to the name of a function, such as "cart.total". */
static bool looks_like_path(const Patching *patching, Span name)
{
	g_autofree char *path = name.start ? g_strndup(name.start, span_length(name)) : NULL;
	const char *extension = path ? strrchr(path, '.') : NULL;

	strv_foreach(other, path ? patching->patch->others : NULL) {
		if (is_path(*other, name))
			return true;
	}
	for (guint i = 0; extension && i < patching->patch->count; i++) {
		if (strchr(path, '/') ||
		    g_str_has_suffix(patching->targets[i].file->path, extension))
			return true;
	}
	return path && language_of(path, span_of(""));
}

/* Takes a first line off `text` that is a comment with nothing but a file's name. */
static Target *take_name_comment(const Patching *patching, Span *text)
{
	Span rest = *text, line = span_trim(span_take_line(&rest)), name = blocks_read_name(line);
	Target *target = find_named(patching, name), *home = target ? target : patching->aim;

	if (!name.start || (!target && !looks_like_path(patching, name)) ||
	    literal_begins(line, "#!") ||
	    !(literal_begins(line, "<!--") || literal_is_among(*line.start, "#/;")) ||
	    (*line.start == '#' && blocks_nest_in(name)))
		return NULL;
	if (!home || !span_find(view_of(home->bytes), line))
		*text = rest;
	return target;
}

/* Sets `text` to the block's, less a first line that only names the file. */
static Target *find_target(Patching *patching, const Block *block, Span *text, bool *is_named,
			   GError **error)
{
	Span name = blocks_read_name(block->label);
	const char *colon =
		block->tag.start ? memrchr(block->tag.start, ':', span_length(block->tag)) : NULL;
	Target *target =
		find_named(patching, colon ? (Span){ colon + 1, block->tag.end } : block->tag);
	Target *inner = block->search ? NULL : take_name_comment(patching, text);

	target = target ? target : find_named(patching, name);
	target = target ? target : inner;
	*is_named = target;
	if (!target && looks_like_path(patching, name)) {
		error_set(error, ERR_NOT_FOUND,
			  "'%.*s' may not be changed; change only the files that were given",
			  (int)span_length(name), name.start);
		return NULL;
	}
	target = target ? target : find_by_content(patching, block);
	if (!target)
		error_set(error, ERR_NOT_FOUND,
			  "the block names no file; put its path on the line before it");
	return target;
}

/* Of a block that was cut off, the statements before the last, if they hold the aim. */
static bool salvage(const FileDraft *draft, Span *text)
{
	g_autoptr(GArray) olds = definitions_find(draft->language, draft->text);
	g_auto(Tree) tree = { 0 };
	const Statement *last;

	if (!draft->language || !draft->aim.start)
		return false;
	tree_parse(&tree, draft->language, *text);
	if (tree.root->children->len < 2)
		return false;
	last = tree.root->children->pdata[tree.root->children->len - 1];
	/* A line of one word may be the start of an "else". */
	if (statement_defines(last) || last->first == last->last)
		return false;
	text->end = last->lead.start;
	statements_foreach(new, tree.root->children) {
		for (guint i = 0; i < olds->len; i++) {
			const Definition *old = &g_array_index(olds, Definition, i);

			if (new->kind == STATEMENT_FUNCTION &&
			    span_overlaps(draft->aim, old->text) &&
			    g_str_equal(old->name, new->name))
				return true;
		}
	}
	return false;
}

/* The commands that show how to run the code come in a fence of their own kind. */
static bool is_foreign(const FileDraft *draft, const Block *block)
{
	const Language *language = language_named(block->tag);

	if (language)
		return !draft->language || draft->language->syntax != language->syntax;
	return language_lists("console output shell-session", block->tag) ||
	       (draft->language && language_lists("text plaintext txt json", block->tag));
}

static bool place_text(FileDraft *draft, const Block *block, Span text, Trust trust, GError **error)
{
	if (line_is_blank(draft->text) && trust == TRUST_ALL && !line_is_blank(text)) {
		draft_replace(draft, draft->text, lines_trim(text));
		return true;
	}
	if (draft->language)
		return merge_block(draft, text, trust, error);
	if (trust != TRUST_ALL)
		return error_set(error, ERR_NOT_FOUND, "the reply holds no code block; write one");
	if (block->search) {
		draft_insert(draft, draft->text.end, text);
		return true;
	}
	if (draft->aim.start || draft->shown_whole)
		return lines_replace(draft, draft->aim.start ? draft->aim : draft->text, text,
				     error);
	return error_set(error, ERR_NOT_FOUND,
			 "the block does not say where it goes in '%s'; use SEARCH and REPLACE",
			 draft->path);
}

static bool place_block(const Patching *patching, const Target *target, FileDraft *draft,
			const Block *block, Span text, bool is_named, GError **error)
{
	Trust trust = block->kind == BLOCK_BARE ? TRUST_NAMES : TRUST_ALL;
	g_autofree char *unrepeated =
		patching->patch->drops_repeats && block->open && draft->language
			? repeats_cut(draft->language, text)
			: NULL;

	target->file->lost_repeats |= unrepeated != NULL;
	if (unrepeated)
		text = span_of(unrepeated);
	else if (block->open && patching->cut_off && (block->search || !salvage(draft, &text)))
		return error_set(error, ERR_LIMIT,
				 "the reply was cut off; write only what changes");
	if (block->kind == BLOCK_MALFORMED)
		return error_set(error, ERR_INVALID,
				 "a block needs one each of '<<<<<<< SEARCH', '=======' and "
				 "'>>>>>>> REPLACE'");
	if (block->search && !line_is_blank(span_of_string(block->search)))
		return lines_search(draft, span_of_string(block->search), text, error);
	if (!block->search && !is_named && patching->block_count > 1 && is_foreign(draft, block))
		return error_set(error, ERR_NOT_FOUND, "the reply holds no code for '%s'",
				 draft->path);
	if (!block->search && target->changed_by_block) {
		/* The old code, quoted after the new, must not undo it. */
		if (!target->file->bytes || is_quoted_from(target->file->bytes, text))
			return true;
		trust = is_named && draft->language && !draft->shown_whole && !draft->aim.start
				? TRUST_ALL
				: TRUST_FURTHER;
	}
	return place_text(draft, block, text, trust, error);
}

static bool apply_block(Patching *patching, const Block *block, GError **error)
{
	const Patch *patch = patching->patch;
	g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
	g_autoptr(GBytes) before = NULL;
	g_auto(FileDraft) draft = { 0 };
	Span text = span_of_string(block->text);
	bool is_named;
	Target *target = find_target(patching, block, &text, &is_named, error);
	GBytes *after;

	if (!target)
		return false;
	before = g_bytes_ref(target->bytes ? target->bytes : nothing);
	if (!draft_open(&draft, target->file->path, before, patch->masker, error))
		return false;
	draft.shown_whole = target->file->shown_whole;
	if (target->first_line > 0 && target->last_line >= target->first_line)
		draft.aim = (Span){ span_skip_lines(draft.text, target->first_line - 1).start,
				    span_skip_lines(draft.text, target->last_line).start };
	if (!place_block(patching, target, &draft, block, text, is_named, error)) {
		patching->failed = is_named && !target->changed_by_block;
		return false;
	}
	if (draft.aim.start) {
		target->first_line = draft_follow_line(&draft, target->first_line, false);
		target->last_line = draft_follow_line(&draft, target->last_line, true);
	}
	if (!(after = draft_finish(&draft, patch->masker, error)))
		return false;
	target->changed_by_block = target->changed_by_block || !g_bytes_equal(before, after);
	g_bytes_unref(target->bytes);
	target->bytes = after;
	patching->named = target;
	return g_bytes_get_size(after) <= MAX(patch->max_bytes, g_bytes_get_size(before)) ||
	       error_set(error, ERR_LIMIT, "'%s' would grow past 'limits.file_bytes'; change less",
			 draft.path);
}

/* A block that holds nothing for any file is chatter, unless there is no other. */
static bool apply_blocks(Patching *patching, const GArray *blocks, GError **error)
{
	g_autoptr(GError) passed_over = NULL;
	bool placed = false;

	if (blocks->len > MAX_BLOCKS)
		return error_set(error, ERR_LIMIT, "the reply has too many blocks; write fewer");
	for (guint i = 0; i < blocks->len; i++) {
		const Block *block = &g_array_index(blocks, Block, i);
		g_autoptr(GError) cause = NULL;

		if (apply_block(patching, block, &cause)) {
			placed = true;
		} else if (block->search || patching->failed || !error_is(cause, ERR_NOT_FOUND)) {
			g_propagate_error(error, g_steal_pointer(&cause));
			return false;
		} else if (!passed_over) {
			passed_over = g_steal_pointer(&cause);
		}
	}
	if (!placed && passed_over)
		g_propagate_error(error, g_steal_pointer(&passed_over));
	else if (!placed)
		error_set(error, ERR_NOT_FOUND, "the reply holds no code block; write one");
	return placed;
}

static GString *normalise(const char *reply)
{
	g_autofree char *valid = g_utf8_make_valid(reply, -1);
	GString *text = g_string_new(NULL);

	for (const char *at = valid; *at; at++) {
		if (at[0] != '\r' || at[1] != '\n')
			g_string_append_c(text, *at);
	}
	if (text->len > 0 && text->str[text->len - 1] != '\n')
		g_string_append_c(text, '\n');
	return text;
}

bool patch_apply(const Patch *patch, const char *reply, bool cut_off, GError **error)
{
	g_autoptr(GString) text = normalise(reply);
	g_autofree Target *targets = g_new0(Target, patch->count + 1);
	const PatchFile *usual = patch->aim ? patch->aim : patch->count == 1 ? patch->files : NULL;
	g_autoptr(GArray) blocks = blocks_find(span_of_string(text), usual ? usual->path : NULL);
	Patching patching = { patch, targets, .block_count = blocks->len, .cut_off = cut_off };
	bool done;

	for (guint i = 0; patch->files && i < patch->count; i++) {
		PatchFile *file = &patch->files[i];

		targets[i] = (Target){ file, file->bytes ? g_bytes_ref(file->bytes) : NULL };
		if (file == patch->aim) {
			patching.aim = &targets[i];
			patching.aim->first_line = patch->first_line;
			patching.aim->last_line = patch->last_line;
		}
	}
	done = apply_blocks(&patching, blocks, error);
	for (Target *target = targets; target->file; target++) {
		GBytes *before = target->file->bytes;

		if (done && target->bytes && !(before && g_bytes_equal(before, target->bytes)))
			target->file->result = g_steal_pointer(&target->bytes);
		g_bytes_unref(target->bytes);
	}
	return done;
}
