/*
 * A client's thread that waits for a reply reads the child's output itself, which saves a switch of
 * threads on every call. The reader thread reads whenever nobody else does, and looks after all the
 * rest.
 */
#include "upstream/link/stdio.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "mcp/lines.h"
#include "sandbox/system/child.h"

#define GRACE_MILLISECONDS 1000
#define STDERR_TAIL_BYTES 1500
#define MAX_UNSENT_BYTES (64 << 20)

typedef struct {
	Link link;
	ChildProcess process;
	int output, errors;
	int watched; /* the reader thread's epoll set */
	int closing; /* a wakeup */
	GThread *reader;

	GMutex reading;
	Lines lines;

	GMutex writing;
	int input;
	GString *unsent;
	gsize written;	      /* of that */
	GString *stderr_tail; /* the end of its standard error */
} StdioLink;

static void watch(StdioLink *child, int operation, int fd, guint32 events)
{
	epoll_ctl(child->watched, operation, fd, &(struct epoll_event){ events, { .fd = fd } });
}

static void give_up(StdioLink *child, const char *why)
{
	g_autoptr(GError) error = g_error_new_literal(ERR_DOMAIN, ERR_UNAVAILABLE, why);

	link_retire(&child->link, error, true);
}

/* With `writing` held. */
static void flush(StdioLink *child)
{
	GString *unsent = child->unsent;
	gssize count =
		write(child->input, unsent->str + child->written, unsent->len - child->written);

	/* A child that has closed its input is about to exit, and will then be reported. */
	child->written = count < 0 && errno != EAGAIN && errno != EINTR
				 ? unsent->len
				 : child->written + MAX(count, 0);
	if (child->written > unsent->len / 2) {
		g_string_erase(unsent, 0, child->written);
		child->written = 0;
	}
	if (unsent->len)
		watch(child, EPOLL_CTL_MOD, child->input, EPOLLOUT | EPOLLONESHOT);
}

static void stdio_post(Link *link, const char *text, bool in_order)
{
	StdioLink *child = (StdioLink *)link;
	bool stuck;

	{
		LOCK_MUTEX(&child->writing);

		stuck = child->unsent->len - child->written > MAX_UNSENT_BYTES;
		if (!stuck) {
			g_string_append_c(g_string_append(child->unsent, text), '\n');
			flush(child);
		}
	}
	if (stuck)
		give_up(child, "it does not read its input");
}

/* With `reading` held. */
static void read_output(StdioLink *child)
{
	gsize length, limit = child->link.owner.settings->message_bytes;
	LineStatus status;
	const char *line;

	lines_read(&child->lines, child->output);
	while ((status = lines_take(&child->lines, limit, &line, &length)) == LINE_TAKEN)
		link_deliver(&child->link, NULL, line, length);
	if (status == LINE_TOO_LONG) {
		g_autoptr(GError) error = NULL;

		link_refuse_size(&child->link, &error);
		link_retire(&child->link, error, true);
	}
}

/* In this order, so that the reader thread never spends its one wake-up on a lock that is still
 * held. */
static void stop_reading(StdioLink *child)
{
	g_mutex_unlock(&child->reading);
	watch(child, EPOLL_CTL_MOD, child->output, EPOLLIN | EPOLLONESHOT);
}

static void stdio_pump(Outgoing *outgoing, Wait wait)
{
	StdioLink *child = (StdioLink *)outgoing->link;
	bool reads = outgoing->of_client && g_mutex_trylock(&child->reading);

	if (reads && child->lines.ended) {
		stop_reading(child);
		reads = false;
	}
	if (reads)
		watch(child, EPOLL_CTL_MOD, child->output, EPOLLONESHOT);
	if (!outgoing->sent)
		stdio_post(outgoing->link, outgoing->text, true);
	outgoing->sent = true;
	if (wakeup_wait(outgoing_has_ended(outgoing) ? (Wait){ -1, -1, 0 } : wait,
			reads ? child->output : -1))
		read_output(child);
	if (reads)
		stop_reading(child);
}

/* Returns how many bytes came. */
static gsize read_stderr(StdioLink *child)
{
	char bytes[16384];
	LOCK_MUTEX(&child->writing);
	gssize count = read(child->errors, bytes, sizeof bytes);
	GString *kept = g_string_append_len(child->stderr_tail, bytes, MAX(count, 0));

	if (count == 0)
		watch(child, EPOLL_CTL_DEL, child->errors, 0);
	/* From the start of a line: the rest of a secret could not be masked. */
	if (kept->len > STDERR_TAIL_BYTES) {
		const char *end =
			memchr(kept->str + kept->len - STDERR_TAIL_BYTES, '\n', STDERR_TAIL_BYTES);

		if (end || kept->len > sizeof bytes)
			g_string_erase(kept, 0, end ? end + 1 - kept->str : -1);
	}
	return MAX(count, 0);
}

static char *stdio_stderr_tail(Link *link)
{
	StdioLink *child = (StdioLink *)link;
	LOCK_MUTEX(&child->writing);

	return text_is_blank(child->stderr_tail->str) ? NULL : g_strdup(child->stderr_tail->str);
}

static bool is_readable(int fd, int milliseconds)
{
	return wakeup_wait((Wait){ -1, -1, milliseconds }, fd);
}

/* Takes what the child said last, which a pipe bounds, and fails the open requests. */
static void report_exit(StdioLink *child)
{
	g_autofree char *why = NULL;
	int status = child_await(&child->process, GRACE_MILLISECONDS);

	for (int i = 0; i < 4 && is_readable(child->errors, 0); i++)
		read_stderr(child);
	if (status < 0)
		why = g_strdup("it closed its output");
	else if (WIFEXITED(status))
		why = g_strdup_printf("it exited with status %d", WEXITSTATUS(status));
	else
		why = g_strdup_printf("it was ended by signal %d", WTERMSIG(status));
	give_up(child, why);
}

/* Returns false when there will be no more. */
static bool try_reading(StdioLink *child)
{
	bool ended;

	if (!g_mutex_trylock(&child->reading))
		return true;
	if (!child->lines.ended)
		read_output(child);
	ended = child->lines.ended;
	stop_reading(child);
	return !ended;
}

/* The child has exited, yet something that it started may hold its output open. */
static bool is_draining(StdioLink *child)
{
	if (!is_readable(child->output, 0))
		return is_readable(child->output, 10);
	child_signal(&child->process, SIGKILL);
	return try_reading(child);
}

static void *read_idle(void *data)
{
	StdioLink *child = data;

	for (bool alive = true; alive;) {
		struct epoll_event event = { .data.fd = -1 };

		wakeup_wait((Wait){ -1, child->closing, link_rest_milliseconds(&child->link) }, -1);
		epoll_wait(child->watched, &event, 1, -1);
		if (event.data.fd == child->closing)
			return NULL;
		if (event.data.fd == child->output) {
			alive = try_reading(child);
		} else if (event.data.fd == child->process.exited) {
			alive = is_draining(child);
		} else if (event.data.fd == child->errors) {
			link_charge(&child->link, read_stderr(child));
		} else {
			LOCK_MUTEX(&child->writing);

			flush(child);
		}
	}
	report_exit(child);
	return NULL;
}

/* First by closing its input, then by SIGTERM; and whatever is left of its group is killed. */
static void stdio_close(Link *link)
{
	StdioLink *child = (StdioLink *)link;

	wakeup_send(child->closing);
	g_clear_pointer(&child->reader, g_thread_join);
	{
		LOCK_MUTEX(&child->writing);

		fd_close(&child->input);
	}
	if (child->process.pid && child_await(&child->process, GRACE_MILLISECONDS) < 0) {
		child_signal(&child->process, SIGTERM);
		child_await(&child->process, GRACE_MILLISECONDS);
	}
	child_signal(&child->process, SIGKILL);
	child_reap(&child->process);
}

static void stdio_free(Link *link)
{
	StdioLink *child = (StdioLink *)link;

	fd_close(&child->output);
	fd_close(&child->errors);
	fd_close(&child->watched);
	fd_close(&child->closing);
	lines_clear(&child->lines);
	g_string_free(child->unsent, TRUE);
	g_string_free(child->stderr_tail, TRUE);
	g_mutex_clear(&child->reading);
	g_mutex_clear(&child->writing);
}

static const Transport transport = { .name = "stdio",
				     .pump = stdio_pump,
				     .post = stdio_post,
				     .stderr_tail = stdio_stderr_tail,
				     .close = stdio_close,
				     .free = stdio_free };

/* Keeps our end of a new pipe in `near`. Index 0 is the end that reads. */
static bool open_pipe(int *near, int *far, int near_index)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return false;
	*near = ends[near_index];
	*far = ends[!near_index];
	return true;
}

static bool start_process(StdioLink *child, const Program *program, GError **error)
{
	auto_fd int input = -1;
	auto_fd int output = -1;
	auto_fd int errors = -1;

	return (open_pipe(&child->input, &input, 1) && open_pipe(&child->output, &output, 0) &&
		open_pipe(&child->errors, &errors, 0) &&
		child_start(&child->process,
			    &(Spawn){ (Strings)program->argv, (Strings)program->env,
				      program->folder, (int[]){ input, output, errors }, 3 })) ||
	       error_set(error, ERR_UNAVAILABLE,
			 "cannot run '%s': %s; check its 'command', and a script's #! line",
			 *program->argv, g_strerror(errno));
}

static bool start_reader(StdioLink *child, GError **error)
{
	child->watched = epoll_create1(EPOLL_CLOEXEC);
	child->closing = wakeup_new();
	if (child->watched < 0 || child->closing < 0)
		return error_set_errno(error, "cannot watch it");
	g_unix_set_fd_nonblocking(child->input, TRUE, NULL);
	g_unix_set_fd_nonblocking(child->output, TRUE, NULL);
	watch(child, EPOLL_CTL_ADD, child->input, EPOLLONESHOT);
	watch(child, EPOLL_CTL_ADD, child->output, EPOLLIN | EPOLLONESHOT);
	watch(child, EPOLL_CTL_ADD, child->errors, EPOLLIN);
	watch(child, EPOLL_CTL_ADD, child->process.exited, EPOLLIN);
	watch(child, EPOLL_CTL_ADD, child->closing, EPOLLIN);
	child->reader = g_thread_try_new("reader", read_idle, child, error);
	return child->reader;
}

Link *stdio_start(const LinkOwner *owner, const Program *program, GError **error)
{
	StdioLink *child = link_new(sizeof(StdioLink), &transport, owner);

	child->input = child->output = child->errors = child->watched = child->closing = -1;
	child->unsent = g_string_new(NULL);
	child->stderr_tail = g_string_new(NULL);
	lines_init(&child->lines, NULL);
	g_mutex_init(&child->reading);
	g_mutex_init(&child->writing);
	if (start_process(child, program, error) && start_reader(child, error))
		return &child->link;
	link_close(&child->link);
	return NULL;
}
