/* Starts bubblewrap, and watches over the command until its whole tree is dead. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "cage/sandbox.h"

#define TICK_MILLISECONDS 50
#define HEAD_BYTES (256 << 10)
#define TAIL_BYTES (768 << 10)
#define THREADS_PER_PROCESS 4

/* Never from PATH, which may lead into a folder that commands can write. */
static const char *const bubblewraps[] = { "/usr/bin/bwrap", "/usr/local/bin/bwrap", NULL };

/*
 * Process 1 of the sandbox; when it ends, the kernel kills the rest. It greets us on its standard
 * input, which shows that the sandbox stands, and waits for leave to start. Its own remarks on
 * how the command died are dropped.
 */
static const char first_process[] = "echo >&0 && read -r || exit; exec </dev/null 2>/dev/null;"
				    "\"$BASH\" -o pipefail -c -- \"$1\" bash 2>&1; exit";

/* The descriptors that bubblewrap starts with. */
enum {
	FD_GREETING,
	FD_OUTPUT,
	FD_ERRORS,
	FD_ARGS,
	FD_FILTER,
	FD_COUNT
};

typedef struct {
	Strings argv;
	int fds[FD_COUNT];
	pid_t pid;
	int error;
	GAsyncQueue *done;
} Spawn;

typedef struct {
	const Launch *launch;
	CommandResult *result;
	pid_t outer, first; /* bubblewrap, and process 1 of the sandbox */
	int first_fd, greeting, output;
	gint64 started, received, cut;
} Child;

static void spawn_here(void *data, void *unused)
{
	Spawn *spawn = data;
	g_autoptr(GAsyncQueue) done = g_async_queue_ref(spawn->done);
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t all, none;
	int spare = FD_COUNT;

	sigfillset(&all);
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	/* By way of spare numbers, since one descriptor may have the number meant for another. */
	for (int i = 0; i < FD_COUNT; i++)
		spare = MAX(spare, spawn->fds[i] + 1);
	for (int i = 0; i < FD_COUNT; i++)
		posix_spawn_file_actions_adddup2(&actions, spawn->fds[i], spare + i);
	for (int i = 0; i < FD_COUNT; i++)
		posix_spawn_file_actions_adddup2(&actions, spare + i, i);
	posix_spawn_file_actions_addclosefrom_np(&actions, FD_COUNT);
	spawn->error = posix_spawn(&spawn->pid, spawn->argv[0], &actions, &attributes,
				   (GStrv)spawn->argv, (char *[]){ NULL });
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	g_async_queue_push(done, spawn);
}

static void *start_spawner(void *unused)
{
	return g_thread_pool_new(spawn_here, NULL, 1, TRUE, NULL);
}

/* --die-with-parent fires when the spawning thread ends, so it is one that never does. */
static bool spawn_lasting(Spawn *spawn)
{
	static GOnce once = G_ONCE_INIT;
	g_autoptr(GAsyncQueue) done = g_async_queue_new();

	spawn->done = done;
	g_thread_pool_push(g_once(&once, start_spawner, NULL), spawn, NULL);
	g_async_queue_pop(done);
	errno = spawn->error;
	return spawn->error == 0;
}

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

/* The options, with the secrets among them, travel in a file: arguments are public. */
static bool start(Child *child, const char *bubblewrap, GError **error)
{
	const Command *command = child->launch->command;
	g_autoptr(GBytes) program = sandbox_filter(command->network);
	auto_fd int args = memory_file(child->launch->args);
	auto_fd int filter = memory_file(program);
	int greeting[2] = { -1, -1 }, output[2] = { -1, -1 };
	bool ready =
		args >= 0 && filter >= 0 && pipe2(output, O_CLOEXEC) == 0 &&
		socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, greeting) == 0 &&
		setsockopt(greeting[0], SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) == 0;
	Spawn spawn = {
		.argv = STRINGS(bubblewrap, "--args", "3", "--seccomp", "4", "--", "/bin/bash",
				"--norc", "-c", first_process, "sandbox", command->line),
		.fds = { greeting[1], output[1], output[1], args, filter },
	};

	ready = ready && spawn_lasting(&spawn);
	child->outer = spawn.pid;
	child->greeting = greeting[0];
	child->output = output[0];
	fd_close(&greeting[1]);
	fd_close(&output[1]);
	return ready || error_set_errno(error, "nothing ran: cannot start %s", bubblewrap);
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
	rlim_t tasks = (rlim_t)child->launch->limits->processes * THREADS_PER_PROCESS;

	child->first = receive_greeting(greeting);
	if (!child->first)
		return true;
	child->first_fd = (int)syscall(SYS_pidfd_open, child->first, 0);
	if (child->first_fd < 0)
		return error_set_errno(error, "nothing ran: cannot hold on to the sandbox");
	/* Raising a limit fails, and leaves the lower one. */
	prlimit(child->first, RLIMIT_NPROC, &(struct rlimit){ tasks, tasks }, NULL);
	prlimit(child->first, RLIMIT_CORE, &(struct rlimit){ 0, 0 }, NULL);
	return mounts_verify(child->launch->mounts, child->first, error) &&
	       (send(greeting, "\n", 1, MSG_NOSIGNAL) == 1 ||
		error_set_errno(error, "nothing ran: the sandbox broke off"));
}

/* Bubblewrap ends after process 1, and that ends after all the others. */
static void kill_tree(Child *child)
{
	fd_close(&child->greeting);
	if (child->first_fd >= 0)
		syscall(SYS_pidfd_send_signal, child->first_fd, SIGKILL, NULL, 0);
	else
		kill(-child->outer, SIGKILL);
}

static int count_processes(const Child *child)
{
	g_autofree char *proc = g_strdup_printf("/proc/%d/root/proc", child->first);
	g_autoptr(GDir) dir = child->first ? g_dir_open(proc, 0, NULL) : NULL;
	int count = 0;

	for (const char *name; dir && (name = g_dir_read_name(dir));)
		count += g_ascii_isdigit(name[0]);
	return count;
}

static char *passed_limit(const Child *child, bool tick)
{
	const SandboxConfig *limits = child->launch->limits;

	if (child->received > limits->output_bytes)
		return g_strdup_printf("more than %d bytes of output (sandbox.output_bytes)",
				       limits->output_bytes);
	if (child->result->seconds >= limits->timeout_seconds)
		return g_strdup_printf("the time limit of %d s (sandbox.timeout_seconds)",
				       limits->timeout_seconds);
	if (tick && count_processes(child) > limits->processes)
		return g_strdup_printf("more than %d processes (sandbox.processes)",
				       limits->processes);
	return NULL;
}

static void drop_middle(Child *child)
{
	GString *output = child->result->output;
	gsize excess = output->len - MIN(output->len, HEAD_BYTES + TAIL_BYTES);

	g_string_erase(output, HEAD_BYTES, excess);
	child->cut += excess;
}

/* Returns false at the end of the output. */
static bool take_output(Child *child)
{
	gint64 room = MAX(child->launch->limits->output_bytes - child->received, 0);
	char buffer[65536];
	gssize length = read(child->output, buffer, sizeof buffer);

	if (length <= 0)
		return length < 0 && errno == EINTR;
	g_string_append_len(child->result->output, buffer, MIN(length, room));
	child->received += length;
	if (child->result->output->len > HEAD_BYTES + 4 * TAIL_BYTES)
		drop_middle(child);
	return true;
}

/* Cuts at line ends where there are any: half a secret would not be masked. */
static void mark_cut(Child *child)
{
	GString *output = child->result->output;
	g_autofree char *mark = NULL;
	const char *before, *after;
	gsize from, to;

	before = memrchr(output->str, '\n', output->len);
	if (before && child->received > child->launch->limits->output_bytes)
		g_string_truncate(output, before + 1 - output->str);
	if (output->len <= HEAD_BYTES + (child->cut ? 0 : TAIL_BYTES))
		return;
	drop_middle(child);
	before = memrchr(output->str, '\n', HEAD_BYTES);
	after = memchr(output->str + HEAD_BYTES, '\n', MIN(output->len - HEAD_BYTES, HEAD_BYTES));
	from = before ? before - output->str : HEAD_BYTES;
	to = after ? after + 1 - output->str : HEAD_BYTES;
	mark = g_strdup_printf("\n[%zu bytes cut]\n", (gsize)child->cut + to - from);
	g_string_insert(g_string_erase(output, from, to - from), from, mark);
}

static bool supervise(Child *child, GError **error)
{
	CommandResult *result = child->result;
	gint64 next_tick = child->started + TICK_MILLISECONDS * 1000;
	bool well = true, open = true;

	while (open) {
		struct pollfd fds[] = { { child->output, POLLIN }, { child->greeting, POLLIN } };
		gint64 now;

		poll(fds, G_N_ELEMENTS(fds), TICK_MILLISECONDS);
		if (fds[0].revents)
			open = take_output(child);
		now = g_get_monotonic_time();
		result->seconds = (double)(now - child->started) / G_USEC_PER_SEC;
		if (!open || !well || result->stopped)
			continue;
		if (g_cancellable_is_cancelled(child->launch->command->cancel))
			well = error_set(error, ERR_CANCELLED, "the command was cancelled");
		else if (fds[1].revents)
			well = admit(child, error);
		result->stopped = passed_limit(child, now >= next_tick);
		if (!well || result->stopped)
			kill_tree(child);
		if (now >= next_tick) {
			next_tick = now + TICK_MILLISECONDS * 1000;
			watch_renew(child->launch->watch);
		}
	}
	return well;
}

bool sandbox_launch(const Launch *launch, CommandResult *result, GError **error)
{
	Child child = { launch, result, .first_fd = -1, .greeting = -1, .output = -1 };
	const char *bubblewrap = find_bubblewrap(error);
	bool well = bubblewrap && start(&child, bubblewrap, error);
	int status = W_EXITCODE(0, SIGKILL);

	child.started = g_get_monotonic_time();
	if (well) {
		well = supervise(&child, error);
		TEMP_FAILURE_RETRY(waitpid(child.outer, &status, 0));
	}
	fd_close(&child.first_fd);
	fd_close(&child.greeting);
	fd_close(&child.output);
	mark_cut(&child);
	result->status = result->stopped     ? 128 + SIGKILL
			 : WIFEXITED(status) ? WEXITSTATUS(status)
					     : 128 + WTERMSIG(status);
	return well &&
	       (child.first || result->stopped || sandbox_explain(result->output->str, error));
}
