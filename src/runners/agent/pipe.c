#include "runners/agent/pipe.h"

#include <glib-unix.h>

#include "base/fd.h"

/* A reader that is so far behind has stopped reading, and is taken for gone. */
#define MAX_UNSENT_BYTES (64 << 20)

void line_pipe_init(LinePipe *pipe, int from, int to)
{
	*pipe = (LinePipe){ from, to, .unsent = g_string_new(NULL) };
	lines_init(&pipe->lines, NULL);
	g_unix_set_fd_nonblocking(from, TRUE, NULL);
	g_unix_set_fd_nonblocking(to, TRUE, NULL);
}

void line_pipe_clear(LinePipe *pipe)
{
	fd_close(&pipe->from);
	fd_close(&pipe->to);
	lines_clear(&pipe->lines);
	g_string_free(pipe->unsent, TRUE);
}

static void flush(LinePipe *pipe)
{
	GString *unsent = pipe->unsent;
	gssize count = unsent->len ? write(pipe->to, unsent->str, unsent->len) : 0;
	bool is_gone = count < 0 && errno != EAGAIN && errno != EINTR;

	g_string_erase(unsent, 0, is_gone || unsent->len > MAX_UNSENT_BYTES ? -1 : MAX(count, 0));
}

void line_pipe_send(LinePipe *pipe, const char *text)
{
	g_string_append_c(g_string_append(pipe->unsent, text), '\n');
	flush(pipe);
}

void line_pipe_watch(const LinePipe *pipe, GArray *polls)
{
	const struct pollfd both[] = { { pipe->from, POLLIN },
				       { pipe->unsent->len ? pipe->to : -1, POLLOUT } };

	g_array_append_vals(polls, both, G_N_ELEMENTS(both));
}

void line_pipe_move(LinePipe *pipe)
{
	flush(pipe);
	if (!pipe->lines.ended)
		lines_read(&pipe->lines, pipe->from);
}
