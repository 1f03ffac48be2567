#include "model/ask/preview.h"

#include "model/calls/channels.h"
#include "json/loose.h"

static const char *const parts[PREVIEW_PARTS] = { "reasoning", "content", "call" };

/* The length of the escape at `at`, which for half a surrogate pair includes the other half. */
static gsize measure_escape(const char *at)
{
	if (at[1] != 'u')
		return strlen("\\n");
	return g_ascii_tolower(at[2]) == 'd' && g_ascii_xdigit_value(at[3]) >= 8
		       ? strlen("\\ud83d\\ude00")
		       : strlen("\\u00e4");
}

/* Unfinished JSON with its escapes resolved, which could hide a secret from the masker. */
static void append_unescaped(GString *out, const char *json)
{
	for (const char *at; (at = strchr(json, '\\')); json = at + measure_escape(at)) {
		gsize length = measure_escape(at);
		g_autofree char *quoted = g_strdup_printf("\"%.*s\"", (int)length, at);
		g_autofree char *meant = loose_string(quoted);

		g_string_append_len(out, json, at - json);
		if (strnlen(at, length) < length)
			return;
		g_string_append(out, meant ? meant : "?");
	}
	g_string_append(out, json);
}

static void make_texts(const Masker *masker, const Draft *draft, char *texts[PREVIEW_PARTS])
{
	g_autoptr(GString) thought = g_string_new(draft->reasoning->str);
	g_autoptr(GString) said = g_string_new(NULL), calls = g_string_new(NULL);
	g_autoptr(Message) addressed = message_new("assistant", NULL);
	const GString *raw[PREVIEW_PARTS] = { thought, said, calls };

	channels_split(draft->content->str, thought, said, addressed);
	for (guint i = 0; i < draft->calls->len; i++) {
		const DraftCall *call = draft->calls->pdata[i];

		g_string_append_printf(calls, "%s%s ", i ? "\n" : "", call->name->str);
		append_unescaped(calls, call->arguments->str);
	}
	for (guint i = 0; i < PREVIEW_PARTS; i++) {
		g_autofree char *masked = mask_unfinished(masker, raw[i]->str);

		texts[i] = g_utf8_make_valid(masked, -1);
	}
}

void preview_advance(Preview *preview, const Draft *draft)
{
	char *texts[PREVIEW_PARTS];

	if (draft->bytes == preview->bytes)
		return;
	make_texts(preview->masker, draft, texts);
	/* A tag that has become whole moves text from one part to another. */
	for (guint i = 0; i < PREVIEW_PARTS; i++) {
		if (preview->shown[i] && !g_str_has_prefix(texts[i], preview->shown[i]))
			preview_end(preview);
	}
	for (guint i = 0; i < PREVIEW_PARTS; i++) {
		const char *more = texts[i] + (preview->shown[i] ? strlen(preview->shown[i]) : 0);

		if (*more)
			preview->show(preview->data, parts[i], more);
		text_take(&preview->shown[i], texts[i]);
	}
	preview->bytes = draft->bytes;
}

void preview_end(Preview *preview)
{
	if (preview->shown[0])
		preview->show(preview->data, NULL, NULL);
	for (guint i = 0; i < PREVIEW_PARTS; i++)
		g_clear_pointer(&preview->shown[i], g_free);
}
