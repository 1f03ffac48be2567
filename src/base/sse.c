#include "base/sse.h"

#include "base/error.h"
#include "base/text.h"
#include "base/textfile.h"

struct SseReader {
	gsize max_bytes;
	SseHandler handler;
	void *data;
	GString *line, *name, *text;
	char *id, *last_id;
	int retry;
	bool after_return; /* so that a line feed now ends no second line */
};

SseReader *sse_new(gsize max_bytes, SseHandler handler, void *data)
{
	SseReader *reader = g_new(SseReader, 1);

	*reader = (SseReader){ .max_bytes = max_bytes, .handler = handler, .data = data };
	reader->line = g_string_new(NULL);
	reader->name = g_string_new(NULL);
	reader->text = g_string_new(NULL);
	return reader;
}

void sse_free(SseReader *reader)
{
	g_string_free(reader->line, TRUE);
	g_string_free(reader->name, TRUE);
	g_string_free(reader->text, TRUE);
	g_free(reader->id);
	g_free(reader->last_id);
	g_free(reader);
}

static bool dispatch(SseReader *reader)
{
	GString *text = reader->text;
	bool go_on = true;

	if (reader->id)
		text_take(&reader->last_id, g_steal_pointer(&reader->id));
	if (text->len) {
		g_string_truncate(text, text->len - 1);
		go_on = reader->handler(reader->data, reader->name->str, text->str, text->len);
	}
	g_string_truncate(text, 0);
	g_string_truncate(reader->name, 0);
	return go_on;
}

/* The value of `line` if it is the field `prefix`, else NULL. */
static const char *value_of(const char *line, const char *prefix)
{
	gsize length = strlen(prefix);

	return strncmp(line, prefix, length) == 0 ? line + length + (line[length] == ' ') : NULL;
}

static bool end_line(SseReader *reader)
{
	const char *line = reader->line->str, *end = line + reader->line->len, *value;

	if (line == end)
		return dispatch(reader);
	line = textfile_skip_mark(line);
	if ((value = value_of(line, "error:")))
		g_string_assign(reader->name, "error");
	if (value || (value = value_of(line, "data:")))
		g_string_append_c(g_string_append_len(reader->text, value, end - value), '\n');
	else if ((value = value_of(line, "event:")))
		g_string_assign(reader->name, value);
	else if ((value = value_of(line, "id:")))
		text_set(&reader->id, value);
	else if ((value = value_of(line, "retry:")))
		reader->retry = MIN(g_ascii_strtoull(value, NULL, 10), G_MAXINT);
	g_string_truncate(reader->line, 0);
	return true;
}

bool sse_feed(SseReader *reader, const char *bytes, gsize length, GError **error)
{
	for (const char *end = bytes + length, *stop; bytes < end; bytes = stop + 1) {
		bool second_half = reader->after_return && *bytes == '\n';

		for (stop = bytes; stop < end && *stop != '\n' && *stop != '\r';)
			stop++;
		if (reader->text->len + reader->line->len + (stop - bytes) > reader->max_bytes)
			return error_set(error, ERR_LIMIT, "an event has more than %zu bytes",
					 reader->max_bytes);
		g_string_append_len(reader->line, bytes, stop - bytes);
		reader->after_return = stop < end && *stop == '\r';
		if (stop < end && !second_half && !end_line(reader))
			return false;
	}
	return true;
}

const char *sse_last_id(const SseReader *reader)
{
	return text_is_blank(reader->last_id) ? NULL : reader->last_id;
}

int sse_retry_milliseconds(const SseReader *reader, int fallback)
{
	return reader->retry ? reader->retry : fallback;
}

void sse_restart(SseReader *reader)
{
	g_string_truncate(reader->line, 0);
	g_string_truncate(reader->name, 0);
	g_string_truncate(reader->text, 0);
	g_clear_pointer(&reader->id, g_free);
}

void sse_flush(SseReader *reader)
{
	if (end_line(reader))
		dispatch(reader);
}
