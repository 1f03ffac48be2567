/* Collects what a command prints, within bounds. */
#include "sandbox/output.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "sandbox/system/spawn.h"

#define HEAD_BYTES (256 << 10)
#define TAIL_BYTES (768 << 10)

/* This many reads empty the largest pipe that a user can make. */
#define LAST_READS 17

static void drop_middle(Capture *capture)
{
	GString *text = capture->text;
	gsize excess = text->len - MIN(text->len, HEAD_BYTES + TAIL_BYTES);

	g_string_erase(text, HEAD_BYTES, excess);
	capture->cut += excess;
}

bool capture_read(Capture *capture)
{
	gint64 room = MAX(capture->limit - capture->received, 0);
	char buffer[65536];
	gssize length = TEMP_FAILURE_RETRY(read(capture->fd, buffer, sizeof buffer));

	if (length == 0 || (length < 0 && errno != EAGAIN))
		fd_close(&capture->fd);
	if (length <= 0)
		return false;
	g_string_append_len(capture->text, buffer, MIN(length, room));
	capture->received += length;
	if (!capture->keep_all && capture->text->len > HEAD_BYTES + 4 * TAIL_BYTES)
		drop_middle(capture);
	return true;
}

/* Cuts at line ends where there are any: half a secret would not be masked. */
static void mark_cut(Capture *capture)
{
	GString *text = capture->text;
	g_autofree char *mark = NULL;
	const char *before, *after;
	gsize from, to;

	before = memrchr(text->str, '\n', text->len);
	if (before && capture->received > capture->limit)
		g_string_truncate(text, before + 1 - text->str);
	if (capture->keep_all || text->len <= HEAD_BYTES + (capture->cut ? 0 : TAIL_BYTES))
		return;
	drop_middle(capture);
	before = memrchr(text->str, '\n', HEAD_BYTES);
	after = memchr(text->str + HEAD_BYTES, '\n', MIN(text->len - HEAD_BYTES, HEAD_BYTES));
	from = before ? before - text->str : HEAD_BYTES;
	to = after ? after + 1 - text->str : HEAD_BYTES;
	mark = g_strdup_printf("\n[%zu bytes cut]\n", (gsize)capture->cut + to - from);
	g_string_insert(g_string_erase(text, from, to - from), from, mark);
}

/*
 * A service that an uncaged command started still has the pipe, and would die of its next line if
 * nobody read it. The reader outlives the gateway, and ends with the service.
 */
static void leave_a_reader(int fd)
{
	auto_fd int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	pid_t pid =
		sandbox_spawn(&(Spawn){ STRINGS("/bin/sh", "-c", "/bin/cat <&3 &"), .folder = "/",
					.fds = (int[]){ null, null, null, fd }, .fd_count = 4 });

	if (pid)
		TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
}

void capture_finish(Capture *capture)
{
	if (capture->fd >= 0 && fcntl(capture->fd, F_SETFL, O_NONBLOCK) == 0) {
		for (int i = 0; i < LAST_READS && capture_read(capture); i++)
			;
	}
	if (capture->fd >= 0 && fcntl(capture->fd, F_SETFL, 0) == 0)
		leave_a_reader(capture->fd);
	fd_close(&capture->fd);
	mark_cut(capture);
}
