#include "sandbox/system/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/fd.h"

/* Reads the group's number. The end of its input then means that the gateway has died. */
static const char watchdog[] = "read -r group || exit; read -r rest;"
			       " kill -TERM -$group && /bin/sleep 2 && kill -KILL -$group";

static bool start_watchdog(ChildProcess *child)
{
	auto_fd int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	int ends[2];

	if (null < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return false;
	child->lifeline = ends[1];
	child->watchdog = sandbox_spawn(
		&(Spawn){ STRINGS("/bin/sh", "-c", watchdog, "geselle-watchdog"), .folder = "/",
			  .fds = (int[]){ ends[0], null, null }, .fd_count = 3 });
	fd_close(&ends[0]);
	if (!child->watchdog)
		fd_close(&child->lifeline);
	return child->watchdog;
}

bool child_adopt(ChildProcess *child, pid_t pid)
{
	child->pid = pid;
	child->exited = pid ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
	return child->exited >= 0;
}

bool child_start(ChildProcess *child, const Spawn *spawn)
{
	return start_watchdog(child) && child_adopt(child, sandbox_spawn(spawn)) &&
	       dprintf(child->lifeline, "%d\n", child->pid) > 0;
}

void child_signal(const ChildProcess *child, int signal)
{
	if (child->pid)
		kill(-child->pid, signal);
}

int child_await(const ChildProcess *child, int milliseconds)
{
	siginfo_t info = { 0 };

	poll(&(struct pollfd){ child->exited, POLLIN }, 1, milliseconds);
	/* It stays a zombie, so that no other group can get its number. */
	waitid(P_PID, child->pid, &info, WEXITED | WNOWAIT | WNOHANG);
	if (!info.si_pid)
		return -1;
	return info.si_code == CLD_EXITED ? W_EXITCODE(info.si_status, 0)
					  : W_EXITCODE(0, info.si_status);
}

int child_reap(ChildProcess *child)
{
	int status = W_EXITCODE(0, SIGKILL);

	if (child->pid) {
		TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
		fd_close(&child->exited);
	}
	if (child->watchdog) {
		kill(child->watchdog, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(child->watchdog, NULL, 0));
		fd_close(&child->lifeline);
	}
	*child = (ChildProcess){ 0 };
	return status;
}
