#include "sandbox/system/cgroup.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "sandbox/system/proc.h"

/*
 * A cgroup with limited children can hold no process itself, so the unit needs
 * DelegateSubgroup=gateway. Were the gateway to move itself down, systemd could not start it again
 * while a revert timer keeps the unit's cgroup alive.
 */
static void *find_delegated(void *unused)
{
	g_autofree char *text = proc_read("/proc/self", "cgroup");
	const char *own = proc_field(text, "0::");
	const char *end = own ? strstr(own, ".service/gateway\n") : NULL;
	g_autofree char *unit = NULL;
	char mark = 0;

	if (!end)
		return NULL;
	unit = g_strdup_printf("/sys/fs/cgroup%.*s.service", (int)(end - own), own);
	getxattr(unit, "user.delegate", &mark, 1);
	if (mark != '1' || !proc_write(unit, "cgroup.subtree_control", "+memory"))
		return NULL;
	return g_steal_pointer(&unit);
}

const char *cgroup_delegated(void)
{
	static GOnce once = G_ONCE_INIT;

	return g_once(&once, find_delegated, NULL);
}

char *cgroup_enter(const char *parent, pid_t pid, gint64 memory_bytes)
{
	g_autofree char *folder = parent ? g_strdup_printf("%s/command-%d", parent, pid) : NULL;
	g_autofree char *bytes = g_strdup_printf("%" G_GINT64_FORMAT, memory_bytes);
	g_autofree char *process = g_strdup_printf("%d", pid);

	if (!folder || g_mkdir_with_parents(folder, 0755) < 0)
		return NULL;
	/* A kernel that does not account for swap lacks this file. */
	proc_write(folder, "memory.swap.max", "0");
	if (proc_write(folder, "memory.max", bytes) &&
	    proc_write(folder, "memory.oom.group", "1") &&
	    proc_write(folder, "cgroup.procs", process))
		return g_steal_pointer(&folder);
	rmdir(folder);
	return NULL;
}

bool cgroup_ran_out(const char *folder)
{
	g_autofree char *events = proc_read(folder, "memory.events");

	return proc_sum(events, STRINGS("oom ")) > 0 && proc_sum(events, STRINGS("oom_kill ")) > 0;
}
