#include "runners/reading/material.h"

#include "cage/glob.h"
#include "commands/outline.h"
#include "files/document.h"
#include "runners/spec.h"
#include "sites/content.h"

/* A minified file is one line, and must still be read in parts. */
#define PIECE_BYTES 600

static void text_free(void *data)
{
	Text *text = data;

	g_free(text->name);
	g_string_free(text->content, TRUE);
	g_array_unref(text->lines);
	g_free(text);
}

void material_free(Material *material)
{
	g_ptr_array_unref(material->texts);
	g_free(material);
}

static Span take_piece(Span *line)
{
	gsize size = text_fit(line->start, span_length(*line), PIECE_BYTES);
	const char *blank = size < span_length(*line)
				    ? memrchr(line->start + size / 2, ' ', size - size / 2)
				    : NULL;
	Span piece = { line->start, blank ? blank + 1 : line->start + size };

	line->start = piece.end;
	return piece;
}

/* Passes one line of `raw`. False if a lone CR ends it, as it does each state of a progress bar. */
static bool pass_line(Span *raw)
{
	while (raw->start < raw->end) {
		char byte = *raw->start++;

		if (byte == '\n')
			return true;
		if (byte == '\r' && (raw->start == raw->end || *raw->start != '\n'))
			return false;
	}
	return true;
}

/* Lines have their numbers in `raw`, as `cat` counts. `first` and `last` are as in FileSpec. */
static void cut_lines(Text *text, Span raw, guint first, guint last)
{
	Span rest = span_of_string(text->content);

	for (guint number = 1; rest.start < rest.end && (!last || number <= last);
	     number += pass_line(&raw)) {
		Span line = span_take_line(&rest);

		line.end = span_length(span_trim(line)) ? span_trim(line).end : line.start;
		while (number >= first && line.start < line.end)
			g_array_append_vals(text->lines, &(Line){ take_piece(&line), number }, 1);
	}
}

static TextKind find_kind(const Text *text)
{
	const char *header = strstr(text->content->str, "\n+++ ");

	if (text->language)
		return TEXT_CODE;
	return header && g_str_has_prefix(strchrnul(header + 1, '\n'), "\n@@ -") ? TEXT_DIFF
										 : TEXT_PLAIN;
}

static void add_text(Material *material, const Masker *masker, const char *name, Span content,
		     const FileSpec *spec)
{
	Text *text = g_new(Text, 1);

	*text = (Text){ text_excerpt(name, PATH_MAX), span_append(g_string_new(NULL), content),
			.language = language_of(name, content),
			.lines = g_array_new(FALSE, FALSE, sizeof(Line)) };
	outline_clean(text->content, masker);
	text->kind = find_kind(text);
	cut_lines(text, content, spec->first, spec->last);
	g_ptr_array_add(material->texts, text);
}

static char *decode(GBytes *bytes)
{
	g_auto(Document) document = { 0 };

	return document_open(&document, bytes)
		       ? g_strndup(document.text.start, span_length(document.text))
		       : NULL;
}

/* NULL if there is a control character that no log has. */
static GBytes *drop_nuls(GBytes *bytes)
{
	gsize length;
	const char *all = g_bytes_get_data(bytes, &length);
	g_autoptr(GString) kept = g_string_new(NULL);

	for (const char *at = all; at < all + length; at++) {
		if (g_ascii_iscntrl(*at) && !strchr("\a\b\t\n\v\f\r\033", *at))
			return NULL;
		if (*at)
			g_string_append_c(kept, *at);
	}
	return g_string_free_to_bytes(g_steal_pointer(&kept));
}

char *material_decode(GBytes *bytes)
{
	char *text = decode(bytes);
	g_autoptr(GBytes) rest = text ? NULL : drop_nuls(bytes);

	return rest ? decode(rest) : text;
}

/* `room` is what the files may still have. */
static bool add_file(Material *material, const Call *call, const FileSpec *spec, gssize *room,
		     GError **error)
{
	g_auto(CageFile) file = { 0 };
	g_autofree char *text =
		cage_read(call->cage, spec->path, &file, NULL) ? material_decode(file.bytes) : NULL;

	if (!text) {
		material->left_out++;
		return true;
	}
	*room -= (gssize)g_bytes_get_size(file.bytes);
	if (*room < 0)
		return error_set(error, ERR_LIMIT,
				 "the files have more than %d bytes together (limits.file_bytes); "
				 "name fewer",
				 call->config->limits.file_bytes);
	add_text(material, call->config->masker, cage_shorten(call->cage, file.path), span_of(text),
		 spec);
	return true;
}

static bool add_files(Material *material, const Call *call, Strings entries, GError **error)
{
	gssize room = call->config->limits.file_bytes;
	g_auto(GStrv) whole = NULL;
	g_auto(GStrv) paths = NULL;

	strv_foreach(entry, entries) {
		g_auto(FileSpec) spec = { 0 };

		if (!spec_resolve(call->cage, *entry, &spec, NULL) || !spec.first)
			strv_add(&whole, *entry);
		else if (!add_file(material, call, &spec, &room, error))
			return false;
	}
	paths = glob_list(call->cage, (Strings)whole, MATERIAL_MAX_FILES, call->cancel, error);
	strv_foreach(path, paths) {
		if (!add_file(material, call, &(FileSpec){ (char *)*path }, &room, error))
			return false;
	}
	return paths;
}

static bool add_site(Material *material, const Call *call, const Brief *brief, GError **error)
{
	g_autoptr(GPtrArray) entries = content_gather(call->config, call->caller, brief->site,
						      brief->files, call->cancel, error);

	for (guint i = 0; entries && i < entries->len; i++) {
		const SiteEntry *entry = entries->pdata[i];
		g_autoptr(GBytes) text = item_print(entry->item);
		g_auto(Document) document = { 0 };

		if (document_open(&document, text))
			add_text(material, call->config->masker, entry->name, document.text,
				 &(FileSpec){ 0 });
	}
	return entries;
}

Material *material_load(const RunnerHost *host, GError **error)
{
	g_autoptr(Material) material = g_new0(Material, 1);
	const Brief *brief = &host->brief;

	material->texts = g_ptr_array_new_with_free_func(text_free);
	if (brief->input.start)
		add_text(material, host->call.config->masker, brief->input_name, brief->input,
			 &(FileSpec){ 0 });
	if (brief->site ? !add_site(material, &host->call, brief, error)
			: !add_files(material, &host->call, brief->files, error))
		return NULL;
	if (material_weigh(material) > 0)
		return g_steal_pointer(&material);
	error_set(error, ERR_INVALID, "there is nothing to read: %s",
		  material->left_out ? "the files are binary or cannot be read"
		  : brief->site	     ? "the site has no such item"
		  : brief->files     ? "the files, or the lines that are named, are empty"
				     : "the command printed nothing");
	return NULL;
}

gsize material_weigh(const Material *material)
{
	gsize bytes = 0;

	for (guint i = 0; i < material->texts->len; i++) {
		const Text *text = material->texts->pdata[i];

		for (guint k = 0; k < text->lines->len; k++) {
			if (!text_line(text, k)->is_folded)
				bytes += span_length(text_line(text, k)->text) + 1;
		}
	}
	return bytes;
}
