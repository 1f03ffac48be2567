#include "transport/socket_owner.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

static char *read_link(pid_t pid, const char *folder, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s/%s", pid, folder, name);

	return g_file_read_link(path, NULL);
}

static bool holds(pid_t pid, const char *socket)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
	g_autoptr(GDir) descriptors = g_dir_open(path, 0, NULL);

	for (const char *name; descriptors && (name = g_dir_read_name(descriptors));) {
		g_autofree char *target = read_link(pid, "fd", name);

		if (g_strcmp0(target, socket) == 0)
			return true;
	}
	return false;
}

/* A browser opens one connection after another, so the last holder is asked first. 0 for none. */
static pid_t find_holder(const char *socket)
{
	static int last; /* atomic */
	pid_t pid = g_atomic_int_get(&last);
	g_autoptr(GDir) processes = NULL;

	if (holds(pid, socket))
		return pid;
	processes = g_dir_open("/proc", 0, NULL);
	for (const char *name; processes && (name = g_dir_read_name(processes));) {
		pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
		if (pid && holds(pid, socket)) {
			g_atomic_int_set(&last, pid);
			return pid;
		}
	}
	return 0;
}

/* 0 for the first process, and -1 for one that has gone. */
static pid_t parent_of(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
	g_autofree char *status = NULL;
	const char *line =
		g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, "\nPPid:") : NULL;

	return line ? (pid_t)g_ascii_strtoll(line + strlen("\nPPid:"), NULL, 10) : -1;
}

/*
 * A cage is a user namespace beneath us; its first process adopts all orphans. Other programs'
 * sandboxes, such as a browser's, are not beneath us.
 */
static bool is_uncaged(pid_t pid)
{
	g_autofree char *ours = read_link(getpid(), "ns", "user");
	g_autofree char *theirs = read_link(pid, "ns", "user");

	if (theirs && g_strcmp0(ours, theirs) == 0)
		return true;
	while (pid > 0 && pid != getpid())
		pid = parent_of(pid);
	return pid == 0;
}

bool socket_owner_is_uncaged(ino_t socket)
{
	g_autofree char *name = g_strdup_printf("socket:[%ju]", (uintmax_t)socket);
	pid_t pid = find_holder(name);

	return pid && is_uncaged(pid);
}
