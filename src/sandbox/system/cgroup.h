/* A bound on memory that the kernel keeps, where systemd has delegated a cgroup to the gateway. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* The folder of that cgroup, or NULL. Sought once. */
const char *cgroup_delegated(void);

/*
 * Moves process `pid` to a new cgroup in `parent`, and returns its folder, which the caller
 * removes. Returns NULL, and leaves nothing, when `parent` is NULL or the kernel refuses.
 */
char *cgroup_enter(const char *parent, pid_t pid, gint64 memory_bytes);

/* Whether the cgroup needed more than its bound. The kernel has then killed all in it. */
bool cgroup_ran_out(const char *folder);
