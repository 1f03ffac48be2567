/* bubblewrap's --die-with-parent fires when the spawning thread ends, so it is one that never does.
 */
#include "sandbox/system/spawn.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>

typedef struct {
	const Spawn *spawn;
	pid_t pid;
	int error;
	GAsyncQueue *done;
} Request;

static void arrange_files(posix_spawn_file_actions_t *actions, const Spawn *spawn)
{
	int spare = spawn->fd_count;

	/* By way of spare numbers, since one descriptor may have the number meant for another. */
	for (int i = 0; i < spawn->fd_count; i++)
		spare = MAX(spare, spawn->fds[i] + 1);
	for (int i = 0; i < spawn->fd_count; i++)
		posix_spawn_file_actions_adddup2(actions, spawn->fds[i], spare + i);
	for (int i = 0; i < spawn->fd_count; i++)
		posix_spawn_file_actions_adddup2(actions, spare + i, i);
	posix_spawn_file_actions_addclosefrom_np(actions, spawn->fd_count);
	if (spawn->folder)
		posix_spawn_file_actions_addchdir_np(actions, spawn->folder);
}

pid_t sandbox_spawn_here(const Spawn *spawn)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t all, none;
	pid_t pid;
	int error;

	sigfillset(&all);
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	arrange_files(&actions, spawn);
	error = posix_spawn(&pid, spawn->argv[0], &actions, &attributes, (GStrv)spawn->argv,
			    spawn->env ? (GStrv)spawn->env : (char *[]){ NULL });
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	errno = error;
	return error ? 0 : pid;
}

static void spawn_requested(void *data, void *unused)
{
	Request *request = data;
	g_autoptr(GAsyncQueue) done = g_async_queue_ref(request->done);

	request->pid = sandbox_spawn_here(request->spawn);
	request->error = errno;
	g_async_queue_push(done, request);
}

static void *start_spawner(void *unused)
{
	return g_thread_pool_new(spawn_requested, NULL, 1, TRUE, NULL);
}

pid_t sandbox_spawn(const Spawn *spawn)
{
	static GOnce once = G_ONCE_INIT;
	g_autoptr(GAsyncQueue) done = g_async_queue_new();
	Request request = { spawn, .done = done };

	g_thread_pool_push(g_once(&once, start_spawner, NULL), &request, NULL);
	g_async_queue_pop(done);
	errno = request.error;
	return request.pid;
}
