/* The framing of the stdio transport: one message a line. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
	GString *buffer;
	gsize start;   /* of what has not been taken */
	gsize scanned; /* there is no line end between `start` and here */
	bool skipping; /* the rest of a line that was too long */
	bool ended;    /* the input has no more */
} Lines;

typedef enum {
	LINE_NONE, /* no whole line yet */
	LINE_TAKEN,
	LINE_TOO_LONG, /* reported once, and dropped as it arrives */
} LineStatus;

/* `unread` is input that an earlier reader left, or NULL. */
void lines_init(Lines *lines, const char *unread);
void lines_clear(Lines *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lines, lines_clear)

/* Reads from `fd` once. A last line needs no line end. */
void lines_read(Lines *lines, int fd);

/* Takes the next line that is not blank. It lasts until the next lines_read(). */
LineStatus lines_take(Lines *lines, gsize limit, const char **line, gsize *length);

/* What has been read but not taken. */
const char *lines_unread(const Lines *lines);

/* Writes `text` and a line end to a blocking descriptor. Returns false when the reader is gone. */
bool lines_write(int fd, const char *text);
