#include "runners/rules.h"

#include "files/document.h"

/* A slow model reads this in about four seconds, once for all jobs that follow one another. */
#define RULES_BYTES 1200

static bool read_nearest(const Cage *cage, CageFile *file)
{
	g_autofree char *folder = g_strdup(cage_start(cage, NULL));

	while (folder && folder[1] && cage_judge(cage, folder) != ACCESS_NONE) {
		g_autofree char *path = g_build_filename(folder, "AGENTS.md", NULL);

		if (cage_read(cage, path, file, NULL))
			return true;
		text_take(&folder, g_path_get_dirname(folder));
	}
	return false;
}

/* Whole paragraphs where that leaves much, and else whole lines. */
static Span take_start(Span text)
{
	Span start = { text.start,
		       text.start + text_fit(text.start, span_length(text), RULES_BYTES) };

	strv_foreach(gap, start.end < text.end ? STRINGS("\n\n", "\n") : NULL) {
		const char *end = g_strrstr_len(start.start, (gssize)span_length(start), *gap);

		if (end && end - start.start > RULES_BYTES / 2)
			return (Span){ start.start, end };
	}
	return start;
}

char *rules_load(const Cage *cage, const Masker *masker)
{
	g_auto(CageFile) file = { 0 };
	g_auto(Document) document = { 0 };
	Span text;

	if (!read_nearest(cage, &file) || !document_open(&document, file.bytes))
		return NULL;
	document_mask(&document, masker);
	text = span_trim(take_start(span_trim(document.text)));
	if (span_length(text) == 0)
		return NULL;
	return g_strdup_printf("The project's rules, from AGENTS.md:\n%.*s", (int)span_length(text),
			       text.start);
}
