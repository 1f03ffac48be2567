/*
 * Bubblewrap cannot hand out a filter's listener. So a thread of ours takes the filter on itself
 * and starts bubblewrap, which inherits it. A second thread, without the filter, answers the calls.
 * Should the gateway die, they all fail.
 */
#include "sandbox/guard/guard.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "sandbox/guard/namecall.h"
#include "sandbox/system/proc.h"

/* From Linux 5.19 and 6.6, which are newer than some headers. */
#define FILTER_WAIT_KILLABLE (1U << 5)
#define LISTENER_SET_FLAGS SECCOMP_IOW(4, __u64)
#define LISTENER_SAME_PROCESSOR 1UL

#define RETRY_MILLISECONDS 2
#define MAX_UNDELIVERED 64

struct Guard {
	Names *names;
	int listener;
	int end;   /* an eventfd that ends both threads */
	int armed; /* atomic */
	GThread *parent, *server;

	/* What the parent thread is to start, and how that went. */
	const Spawn *spawn;
	pid_t pid;
	int error;
	GAsyncQueue *spawned;

	/* The server's own: calls that would have blocked, and those whose result did not arrive.
	 */
	GQueue waiting, undelivered;
};

/* Puts the filter on the calling thread for good. Returns its listener, or -1 with errno set. */
static int install_filter(bool removals)
{
	g_autoptr(GBytes) bytes = namecall_filter(removals);
	struct sock_fprog program = { g_bytes_get_size(bytes) / sizeof(struct sock_filter),
				      (void *)g_bytes_get_data(bytes, NULL) };
	guint flags = SECCOMP_FILTER_FLAG_NEW_LISTENER;
	long fd;

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return -1;
	fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | FILTER_WAIT_KILLABLE, &program);
	if (fd < 0 && errno == EINVAL)
		fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
	return (int)fd;
}

static void *try_filter(void *unused)
{
	g_autofree char *scope = proc_read("/proc/sys/kernel/yama", "ptrace_scope");
	auto_fd int listener = install_filter(false);
	struct seccomp_notif_addfd addition = { .srcfd = listener };

	/* A kernel that can pass a descriptor says that there is no such call. */
	return GINT_TO_POINTER(listener >= 0 && g_strcmp0(scope, "3\n") != 0 &&
			       ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &addition) < 0 &&
			       errno == ENOENT);
}

static void *try_in_thread(void *unused)
{
	return g_thread_join(g_thread_new("guard-trial", try_filter, NULL));
}

bool guard_is_available(void)
{
	static GOnce once = G_ONCE_INIT;

	return g_once(&once, try_in_thread, NULL);
}

Guard *guard_new(const Cage *cage, const Mounts *mounts, GHashTable *known)
{
	Guard *guard = g_new(Guard, 1);

	*guard = (Guard){ names_new(cage, mounts, known), .listener = -1, .end = -1,
			  .spawned = g_async_queue_new() };
	return guard;
}

static bool is_pending(const Guard *guard, const NameCall *call)
{
	return ioctl(guard->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) == 0;
}

/* Ours is closed before the command goes on: a file that is open for writing cannot be run. */
static bool pass_file(const Guard *guard, NameCall *call)
{
	struct seccomp_notif_addfd addition = {
		.id = call->id,
		.srcfd = call->fd,
		.newfd_flags = call->close_on_exec ? O_CLOEXEC : 0,
	};
	int number = ioctl(guard->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &addition);

	if (number < 0 && (errno == ENOENT || errno == ESRCH))
		return false;
	call->result = number < 0 ? -errno : number;
	fd_close(&call->fd);
	return true;
}

static bool send_result(const Guard *guard, guint64 id, int result)
{
	struct seccomp_notif_resp reply = { .id = id };

	if (result == NAMECALL_PROCEED)
		reply.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
	else if (result < 0)
		reply.error = result;
	else
		reply.val = result;
	return ioctl(guard->listener, SECCOMP_IOCTL_NOTIF_SEND, &reply) == 0;
}

/*
 * Before Linux 5.19 a signal takes a thread out of a call that we may have made already. The thread
 * then repeats it, and must get that result and not "File exists". Takes over `call`.
 */
static void deliver(Guard *guard, NameCall *call)
{
	if (((call->fd < 0 || pass_file(guard, call)) &&
	     send_result(guard, call->id, call->result)) ||
	    call->result < 0)
		namecall_free(call);
	else
		g_queue_push_tail(&guard->undelivered, call);
	if (guard->undelivered.length > MAX_UNDELIVERED)
		namecall_free(g_queue_pop_head(&guard->undelivered));
}

static NameCall *take_undelivered(Guard *guard, pid_t thread)
{
	for (GList *at = guard->undelivered.head; at; at = at->next) {
		NameCall *call = at->data;

		if (call->thread == thread) {
			g_queue_delete_link(&guard->undelivered, at);
			return call;
		}
	}
	return NULL;
}

/* Takes over `call`. One that is not pending may have been read from another thread of that id. */
static void perform(Guard *guard, NameCall *call)
{
	if (!is_pending(guard, call)) {
		namecall_free(call);
		return;
	}
	namecall_perform(call, guard->names);
	if (call->result == NAMECALL_WAIT)
		g_queue_push_tail(&guard->waiting, call);
	else
		deliver(guard, call);
}

static void answer(Guard *guard, const struct seccomp_notif *notice)
{
	g_autoptr(NameCall) call = namecall_new(notice);
	g_autoptr(NameCall) earlier = take_undelivered(guard, call->thread);

	if (earlier && namecall_repeats(call, earlier)) {
		earlier->id = call->id;
		deliver(guard, g_steal_pointer(&earlier));
	} else if (call->result < 0) {
		deliver(guard, g_steal_pointer(&call));
	} else {
		perform(guard, g_steal_pointer(&call));
	}
}

/* The calling thread gets the rights of a command, also under root, and a umask of its own. */
static bool become_like_command(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return unshare(CLONE_FS) == 0 && syscall(SYS_capset, &header, none) == 0;
}

static void receive(Guard *guard, bool able)
{
	struct seccomp_notif notice = { 0 };

	if (ioctl(guard->listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) < 0)
		return;
	if (able && g_atomic_int_get(&guard->armed))
		answer(guard, &notice);
	else
		send_result(guard, notice.id, able ? NAMECALL_PROCEED : -EPERM);
}

static void *serve(void *data)
{
	Guard *guard = data;
	bool able = become_like_command();
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	ioctl(guard->listener, LISTENER_SET_FLAGS, LISTENER_SAME_PROCESSOR);
	for (;;) {
		struct pollfd fds[] = { { guard->listener, POLLIN }, { guard->end, POLLIN } };

		poll(fds, G_N_ELEMENTS(fds), guard->waiting.length ? RETRY_MILLISECONDS : -1);
		if (fds[1].revents)
			return NULL;
		if (fds[0].revents & POLLIN)
			receive(guard, able);
		for (guint count = guard->waiting.length; count > 0; count--)
			perform(guard, g_queue_pop_head(&guard->waiting));
	}
}

/* It stays, since bubblewrap dies with the thread that started it. */
static void *be_parent(void *data)
{
	Guard *guard = data;

	guard->listener = install_filter(names_have_links(guard->names));
	guard->pid = guard->listener < 0 ? 0 : sandbox_spawn_here(guard->spawn);
	guard->error = errno;
	g_async_queue_push(guard->spawned, guard);
	TEMP_FAILURE_RETRY(poll(&(struct pollfd){ guard->end, POLLIN }, 1, -1));
	return NULL;
}

pid_t guard_spawn(Guard *guard, const Spawn *spawn)
{
	guard->end = eventfd(0, EFD_CLOEXEC);
	if (guard->end < 0)
		return 0;
	guard->spawn = spawn;
	guard->parent = g_thread_new("guard-parent", be_parent, guard);
	g_async_queue_pop(guard->spawned);
	if (guard->pid)
		guard->server = g_thread_new("guard", serve, guard);
	errno = guard->error;
	return guard->pid;
}

void guard_arm(Guard *guard)
{
	g_atomic_int_set(&guard->armed, true);
}

void guard_free(Guard *guard, GStrv *report)
{
	if (guard->parent) {
		eventfd_write(guard->end, 1);
		g_thread_join(guard->parent);
	}
	if (guard->server)
		g_thread_join(guard->server);
	g_queue_clear_full(&guard->waiting, (GDestroyNotify)namecall_free);
	g_queue_clear_full(&guard->undelivered, (GDestroyNotify)namecall_free);
	g_async_queue_unref(guard->spawned);
	fd_close(&guard->listener);
	fd_close(&guard->end);
	names_free(guard->names, report);
	g_free(guard);
}
