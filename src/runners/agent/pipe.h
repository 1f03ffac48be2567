/* Lines to and from another process, which can never block us. Belongs to one thread. */
#pragma once

#include <poll.h>

#include "mcp/lines.h"

typedef struct {
	int from, to; /* owned; two descriptors, even of one socket */
	Lines lines;
	GString *unsent;
} LinePipe;

/* Takes both descriptors. */
void line_pipe_init(LinePipe *pipe, int from, int to);
void line_pipe_clear(LinePipe *pipe);

/* Queues `text` and a line end, and writes what can be written now. */
void line_pipe_send(LinePipe *pipe, const char *text);

/* Appends to an array of struct pollfd what is worth waiting for. */
void line_pipe_watch(const LinePipe *pipe, GArray *polls);

/* Writes and reads once. lines_take() then has what came. */
void line_pipe_move(LinePipe *pipe);
