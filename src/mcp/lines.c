#include "mcp/lines.h"

#include <errno.h>
#include <unistd.h>

#define READ_BYTES 65536

void lines_init(Lines *lines, const char *unread)
{
	*lines = (Lines){ .buffer = g_string_new(unread) };
}

void lines_clear(Lines *lines)
{
	if (lines->buffer)
		g_string_free(g_steal_pointer(&lines->buffer), TRUE);
}

void lines_read(Lines *lines, int fd)
{
	GString *buffer = g_string_erase(lines->buffer, 0, lines->start);
	gsize kept = buffer->len;
	gssize count =
		read(fd, g_string_set_size(buffer, kept + READ_BYTES)->str + kept, READ_BYTES);

	lines->ended = count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
	lines->scanned -= lines->start;
	lines->start = 0;
	g_string_truncate(buffer, kept + MAX(count, 0));
	if (lines->ended)
		g_string_append_c(buffer, '\n');
}

static LineStatus check_unfinished(Lines *lines, gsize limit)
{
	bool overflows = !lines->skipping && lines->buffer->len - lines->start > limit;

	lines->scanned = lines->buffer->len;
	lines->skipping |= overflows;
	if (lines->skipping)
		lines->start = lines->scanned;
	return overflows ? LINE_TOO_LONG : LINE_NONE;
}

LineStatus lines_take(Lines *lines, gsize limit, const char **line, gsize *length)
{
	GString *buffer = lines->buffer;
	char *end;

	while ((end = memchr(buffer->str + lines->scanned, '\n', buffer->len - lines->scanned))) {
		bool skipped = lines->skipping;

		*end = '\0';
		*line = buffer->str + lines->start;
		*length = end - *line;
		lines->start = lines->scanned = end + 1 - buffer->str;
		lines->skipping = false;
		if (!skipped && strspn(*line, " \t\r") < *length)
			return *length > limit ? LINE_TOO_LONG : LINE_TAKEN;
	}
	return check_unfinished(lines, limit);
}

const char *lines_unread(const Lines *lines)
{
	return lines->buffer->str + lines->start;
}

bool lines_write(int fd, const char *text)
{
	g_autofree char *line = g_strconcat(text, "\n", NULL);

	for (gsize done = 0, length = strlen(line); done < length;) {
		gssize count = write(fd, line + done, length - done);

		if (count < 0 && errno != EINTR)
			return false;
		done += MAX(count, 0);
	}
	return true;
}
