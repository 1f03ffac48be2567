#include "sandbox/process.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file_clock.h"
#include "sandbox/advice.h"
#include "sandbox/environment.h"
#include "sandbox/guard/guard.h"
#include "sandbox/guard/quarantine.h"
#include "sandbox/meter.h"
#include "sandbox/output.h"
#include "sandbox/pipes.h"
#include "sandbox/system/child.h"
#include "sandbox/system/filter.h"

#define TICK_MILLISECONDS 50
#define GRACE_MICROSECONDS (2 * G_TIME_SPAN_SECOND)

/* Never from PATH, which may lead into a folder that commands can write. */
static const char *const bubblewraps[] = { "/usr/bin/bwrap", "/usr/local/bin/bwrap", NULL };

/* Waits for leave to start, and runs the arguments. Its own remarks on how they died are dropped.
 */
#define RUN                                                                                        \
	"read -r || exit; exec </dev/null 4>&2 2>/dev/null; (exec -- \"$@\") <&3 3<&- 2>&4 4>&-; " \
	"exit"

/*
 * Process 1 of the sandbox; when it ends, the kernel kills the rest. It greets us on its standard
 * input, which shows that the sandbox stands.
 */
static const char caged_first[] = "echo >&0 && " RUN;

typedef struct {
	const Launch *launch;
	CommandResult *result;
	ChildProcess outer; /* what we started */
	pid_t first;	    /* process 1 of the sandbox */
	int first_fd, greeting;
	Capture output, errors;
	Meter *meter; /* once the sandbox stands */
	Guard *guard; /* a command in the real tree has this or the next */
	QuarantineWatch *watch;
	gint64 started, stopped; /* on the monotonic clock */
} Child;

static int memory_file(GBytes *bytes)
{
	auto_fd int fd = memfd_create("sandbox", MFD_CLOEXEC);
	gsize size;
	const void *data = g_bytes_get_data(bytes, &size);

	return fd >= 0 && pwrite(fd, data, size, 0) == (gssize)size ? g_steal_fd(&fd) : -1;
}

static const char *find_bubblewrap(GError **error)
{
	strv_foreach(path, bubblewraps) {
		if (access(*path, X_OK) == 0)
			return *path;
	}
	error_set(error, ERR_DENIED,
		  "commands need a sandbox, and bubblewrap is not installed; run: sudo apt install "
		  "bubblewrap");
	return NULL;
}

/* Bubblewrap stops at the first option that it does not know. */
static void *try_size(void *unused)
{
	const char *bubblewrap = find_bubblewrap(NULL);
	auto_fd int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	Spawn spawn = { STRINGS(bubblewrap, "--size", "1", "--version"),
			.fds = (int[]){ null, null, null }, .fd_count = 3 };
	pid_t pid = bubblewrap ? sandbox_spawn(&spawn) : 0;
	int status = -1;

	if (pid)
		TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	return GINT_TO_POINTER(status == 0);
}

gint64 process_tmpfs_bytes(const SandboxConfig *limits)
{
	static GOnce once = G_ONCE_INIT;

	return g_once(&once, try_size, NULL) ? meter_tmp_bytes(limits) : 0;
}

static GStrv build_argv(Strings starter, const Command *command)
{
	g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
	g_autofree char *line = command->argv ? NULL : pipes_excuse(command->line);
	Strings shell = STRINGS("/bin/bash", "-o", "pipefail", "-c", "--", line, "bash");

	strv_foreach(word, starter)
		g_strv_builder_add(argv, *word);
	g_strv_builder_add_many(argv, "/bin/bash", "--norc", "-c",
				command->uncaged ? RUN : caged_first, "geselle", NULL);
	strv_foreach(word, command->argv ? command->argv : shell)
		g_strv_builder_add(argv, *word);
	return g_strv_builder_end(argv);
}

/* It gets leave only once it is sure to end with the gateway. */
static bool start_uncaged(Child *child, const int *fds)
{
	const Launch *launch = child->launch;
	g_auto(GStrv) argv = build_argv(NULL, launch->command);
	g_auto(GStrv) env = environment_build(launch->command);

	file_clock_await();
	return child_start(&child->outer,
			   &(Spawn){ (Strings)argv, (Strings)env, launch->folder, fds, FD_ARGS }) &&
	       send(child->greeting, "\n", 1, MSG_NOSIGNAL) == 1;
}

/* The options, with the secrets among them, travel in a file: arguments are public. */
static pid_t spawn_caged(const Child *child, const char *bubblewrap, int *fds, int count)
{
	const Launch *launch = child->launch;
	g_autoptr(GBytes) program = filter_for_command(launch->command->network, child->guard);
	g_auto(GStrv) argv = build_argv(STRINGS(bubblewrap, "--args", "4", "--seccomp", "5", "--"),
					launch->command);
	Spawn spawn = { (Strings)argv, .fds = fds, .fd_count = count };

	fds[FD_ARGS] = memory_file(launch->args);
	fds[FD_FILTER] = memory_file(program);
	for (int i = FD_CONTENTS; i < count; i++)
		fds[i] = memory_file(mounts_contents(launch->mounts)->pdata[i - FD_CONTENTS]);
	for (int i = FD_ARGS; i < count; i++) {
		if (fds[i] < 0)
			return 0;
	}
	return child->guard ? guard_spawn(child->guard, &spawn) : sandbox_spawn(&spawn);
}

static bool open_pipe(Capture *capture, int *far_end)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return false;
	capture->fd = ends[0];
	*far_end = ends[1];
	return true;
}

/* Keeps our ends in `child`, and puts the command's into `fds`. */
static bool open_channels(Child *child, int *fds)
{
	const Command *command = child->launch->command;
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return false;
	child->greeting = pair[0];
	fds[FD_GREETING] = pair[1];
	fds[FD_INPUT] = command->input ? memory_file(command->input)
				       : open("/dev/null", O_RDONLY | O_CLOEXEC);
	if (fds[FD_INPUT] < 0 || !open_pipe(&child->output, &fds[FD_OUTPUT]) ||
	    setsockopt(pair[0], SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) < 0)
		return false;
	if (command->split_errors)
		return open_pipe(&child->errors, &fds[FD_ERRORS]);
	fds[FD_ERRORS] = fcntl(fds[FD_OUTPUT], F_DUPFD_CLOEXEC, 0);
	return fds[FD_ERRORS] >= 0 &&
	       (!command->streams || (dup3(command->streams[0], fds[FD_INPUT], O_CLOEXEC) >= 0 &&
				      dup3(command->streams[1], fds[FD_OUTPUT], O_CLOEXEC) >= 0));
}

static bool protect_names(Child *child, GError **error)
{
	const Launch *launch = child->launch;

	if (!launch->known)
		return true;
	if (guard_is_available())
		child->guard = guard_new(launch->cage, launch->mounts, launch->known);
	else
		child->watch = watch_begin(launch->config, launch->cage, launch->known, error);
	return child->guard || child->watch;
}

static bool start(Child *child, GError **error)
{
	const Launch *launch = child->launch;
	const char *bubblewrap = launch->args ? find_bubblewrap(error) : NULL;
	int count = FD_CONTENTS + (bubblewrap ? (int)mounts_contents(launch->mounts)->len : 0);
	g_autofree int *fds = g_new(int, count);
	bool started;

	if (launch->args && !bubblewrap)
		return false;
	for (int i = 0; i < count; i++)
		fds[i] = -1;
	started =
		open_channels(child, fds) &&
		(bubblewrap ? child_adopt(&child->outer, spawn_caged(child, bubblewrap, fds, count))
			    : start_uncaged(child, fds));
	for (int i = 0; i < count; i++)
		fd_close(&fds[i]);
	child->started = g_get_monotonic_time();
	return started || error_set_errno(error, "nothing ran: cannot start %s",
					  bubblewrap ? bubblewrap : "/bin/bash");
}

/* The sender's process id, as we see it; 0 when the other end closed without a word. */
static pid_t receive_greeting(int fd)
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(struct ucred))];
	} control = { 0 };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ &(char){ 0 }, 1 },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof control,
	};
	struct ucred sender = { 0 };

	if (recvmsg(fd, &message, 0) == 1 && control.header.cmsg_type == SCM_CREDENTIALS)
		memcpy(&sender, CMSG_DATA(&control.header), sizeof sender);
	return sender.pid;
}

static bool admit(Child *child, GError **error)
{
	auto_fd int greeting = g_steal_fd(&child->greeting);
	const Launch *launch = child->launch;

	child->first = receive_greeting(greeting);
	if (!child->first)
		return true;
	child->first_fd = (int)syscall(SYS_pidfd_open, child->first, 0);
	if (child->first_fd < 0)
		return error_set_errno(error, "nothing ran: cannot hold on to the sandbox");
	if (!mounts_verify(launch->mounts, child->first, error))
		return false;
	child->meter = meter_new(&launch->config->sandbox, launch->mounts, child->first);
	if (!child->meter)
		return error_set_errno(error, "nothing ran: cannot set the sandbox's limits");
	if (child->guard)
		guard_arm(child->guard);
	file_clock_await();
	return send(greeting, "\n", 1, MSG_NOSIGNAL) == 1 ||
	       error_set_errno(error, "nothing ran: the sandbox broke off");
}

/*
 * Bubblewrap ends after process 1, and that ends after all the others. On the host the group is
 * asked first: only so does the news reach what runs under sudo, or in a container.
 */
static void stop_tree(Child *child)
{
	child->stopped = g_get_monotonic_time();
	fd_close(&child->greeting);
	if (child->first_fd >= 0)
		syscall(SYS_pidfd_send_signal, child->first_fd, SIGKILL, NULL, 0);
	else
		child_signal(&child->outer, child->launch->args ? SIGKILL : SIGTERM);
}

static char *passed_limit(const Child *child, bool tick)
{
	const SandboxConfig *limits = &child->launch->config->sandbox;
	const Command *command = child->launch->command;
	int timeout = command->timeout_seconds ? command->timeout_seconds : limits->timeout_seconds;

	if (child->output.received + child->errors.received > limits->output_bytes)
		return g_strdup_printf("more than %d bytes of output (sandbox.output_bytes)",
				       limits->output_bytes);
	child->result->timed_out = child->result->seconds >= timeout;
	if (child->result->timed_out)
		return g_strdup_printf("the time limit of %d s (%s)", timeout,
				       command->timeout_key ? command->timeout_key
							    : "sandbox.timeout_seconds");
	return tick && child->meter ? meter_check(child->meter) : NULL;
}

static char *report_tick(const Child *child)
{
	const Command *command = child->launch->command;

	if (child->watch)
		watch_renew(child->watch);
	return command->progress ? command->progress(command->data, child->output.text) : NULL;
}

/* A command that was stopped has a while to wind up, for as long as it holds its output open. */
static bool is_over(const Child *child, bool exited)
{
	if (!child->stopped)
		return exited;
	return (child->output.fd < 0 && child->errors.fd < 0) ||
	       g_get_monotonic_time() > child->stopped + GRACE_MICROSECONDS;
}

static bool supervise(Child *child, GError **error)
{
	CommandResult *result = child->result;
	gint64 next_tick = child->started + TICK_MILLISECONDS * 1000;
	bool well = true;

	for (;;) {
		struct pollfd fds[] = { { child->output.fd, POLLIN },
					{ child->errors.fd, POLLIN },
					{ child->greeting, POLLIN },
					{ child->stopped ? -1 : child->outer.exited, POLLIN } };
		gint64 now;

		poll(fds, G_N_ELEMENTS(fds), TICK_MILLISECONDS);
		if (fds[0].revents)
			capture_read(&child->output);
		if (fds[1].revents)
			capture_read(&child->errors);
		now = g_get_monotonic_time();
		result->seconds = (double)(now - child->started) / G_USEC_PER_SEC;
		if (is_over(child, fds[3].revents))
			return well;
		if (child->stopped)
			continue;
		if (g_cancellable_is_cancelled(child->launch->command->cancel))
			well = error_set(error, ERR_CANCELLED, "the command was cancelled");
		else if (fds[2].revents)
			well = admit(child, error);
		result->stopped = passed_limit(child, now >= next_tick);
		if (now >= next_tick && !result->stopped) {
			next_tick = now + TICK_MILLISECONDS * 1000;
			result->stopped = report_tick(child);
		}
		if (!well || result->stopped)
			stop_tree(child);
	}
}

/* Returns the exit status. */
static int reap(Child *child, bool by_force)
{
	int status;

	if (by_force && child->first_fd < 0)
		child_signal(&child->outer, SIGKILL);
	status = child_reap(&child->outer);
	fd_close(&child->first_fd);
	fd_close(&child->greeting);
	capture_finish(&child->output);
	capture_finish(&child->errors);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool process_run(const Launch *launch, CommandResult *result, GError **error)
{
	const Command *command = launch->command;
	gint64 limit = launch->config->sandbox.output_bytes;
	Child child = { launch,
			result,
			.first_fd = -1,
			.greeting = -1,
			.output = { -1, result->output, limit, command->keep_all },
			.errors = { -1, result->errors, limit, command->keep_all } };
	bool well =
		protect_names(&child, error) && start(&child, error) && supervise(&child, error);

	result->status = reap(&child, !well || result->stopped);
	if (child.guard)
		guard_free(child.guard, &result->notes);
	if (child.watch)
		watch_end(child.watch, &result->notes);
	/* It may have passed a limit with its last words. */
	if (!result->stopped && child.output.received + child.errors.received > limit)
		result->stopped = passed_limit(&child, false);
	if (!result->stopped && child.meter)
		result->stopped = meter_check_end(child.meter);
	g_clear_pointer(&child.meter, meter_free);
	if (result->stopped)
		result->status = 128 + SIGKILL;
	if (!well || child.first || result->stopped || command->uncaged)
		return well;
	return advice_explain_failure(
		(command->split_errors ? result->errors : result->output)->str, error);
}
