#include "transport/socket_owner.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "base/text.h"

#define NAME_BYTES 16 /* the kernel keeps no more of a program's name */

/* Programs that pass on the connections of others, and need not add a header. */
static const char *const tunnels[] = {
	"bore",	      "caddy",	  "chisel",	  "cloudflared", "devtunnel", "frpc",
	"gost",	      "haproxy",  "nc",		  "nc.openbsd",	 "ncat",      "netcat",
	"nginx",      "ngrok",	  "rathole",	  "rinetd",	 "socat",     "socat1",
	"ssh",	      "sshd",	  "sshd-session", "stunnel",	 "stunnel4",  "systemd-socket-",
	"tailscaled", "websocat", "wstunnel",	  "zrok",	 NULL
};

static char *read_link(pid_t pid, const char *folder, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s/%s", pid, folder, name);

	return g_file_read_link(path, NULL);
}

static bool holds(pid_t pid, ino_t inode)
{
	g_autofree char *socket = g_strdup_printf("socket:[%ju]", (uintmax_t)inode);
	g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
	g_autoptr(GDir) descriptors = g_dir_open(path, 0, NULL);

	for (const char *name; descriptors && (name = g_dir_read_name(descriptors));) {
		g_autofree char *target = read_link(pid, "fd", name);

		if (g_strcmp0(target, socket) == 0)
			return true;
	}
	return false;
}

/* A browser opens one connection after another, so the last owner is asked first. 0 for none. */
static pid_t find_owner(ino_t socket)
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
	pid_t pid = find_owner(socket);

	return pid && is_uncaged(pid);
}

static bool is_tunnel(int processes, const char *pid)
{
	char path[32], name[NAME_BYTES + 1] = "";
	auto_fd int file = -1;
	struct stat status;

	if (fstatat(processes, pid, &status, 0) < 0 || status.st_uid != geteuid())
		return false;
	g_snprintf(path, sizeof path, "%s/comm", pid);
	file = openat(processes, path, O_RDONLY | O_CLOEXEC);
	return file >= 0 && read(file, name, NAME_BYTES) > 0 && strv_has(tunnels, g_strchomp(name));
}

/*
 * sshd lets nobody see what it has open, not even the user that it runs as; the kernel then gives
 * the list to root. Whatever is outside our container is hidden too, but so are honest clients.
 */
static bool is_hidden(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
	struct stat status;

	return stat(path, &status) == 0 && status.st_uid == 0 && geteuid() != 0;
}

/* Names are read first, which costs far less than listing every process's descriptors. */
bool socket_owner_is_tunnel(ino_t socket)
{
	g_autoptr(DIR) processes = opendir("/proc");
	bool may_be_hidden = false;

	for (const struct dirent *entry; processes && (entry = readdir(processes));) {
		pid_t pid = (pid_t)g_ascii_strtoll(entry->d_name, NULL, 10);

		if (!pid || !is_tunnel(dirfd(processes), entry->d_name))
			continue;
		if (holds(pid, socket))
			return true;
		may_be_hidden |= is_hidden(pid);
	}
	return may_be_hidden && !find_owner(socket);
}
