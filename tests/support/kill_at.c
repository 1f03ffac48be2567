/*
 * Preloaded into the gateway by test_crashes.py: counts the calls by which it makes something
 * durable or visible, and dies by SIGKILL just before or just after the one that KILL_AT names.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static atomic_long point, fatal_point;

__attribute__((constructor)) static void arm(void)
{
	const char *at = getenv("KILL_AT");

	fatal_point = at ? strtol(at, NULL, 10) : 0;
	unsetenv("KILL_AT");
}

static void pass_point(void)
{
	if (++point == fatal_point)
		kill(getpid(), SIGKILL);
}

#define WATCH(name, parameters, ...)                                                               \
	int name parameters                                                                        \
	{                                                                                          \
		int result;                                                                        \
                                                                                                   \
		pass_point();                                                                      \
		result = ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))(__VA_ARGS__);              \
		pass_point();                                                                      \
		return result;                                                                     \
	}

WATCH(fsync, (int fd), fd)
WATCH(fdatasync, (int fd), fd)
WATCH(syncfs, (int fd), fd)
WATCH(mkdirat, (int folder, const char *name, mode_t mode), folder, name, mode)
WATCH(unlinkat, (int folder, const char *name, int flags), folder, name, flags)
WATCH(renameat2, (int from, const char *old, int to, const char *new, unsigned flags), from, old,
      to, new, flags)
WATCH(renameat, (int from, const char *old, int to, const char *new), from, old, to, new)
WATCH(linkat, (int from, const char *old, int to, const char *new, int flags), from, old, to, new,
      flags)
