/* Two threads count: under the same GLib lock with the argument "locked", else each under its own.
 */
#include <glib.h>

static GMutex shared;
static int count;
static gint turn;

/* Waiting for the turn makes the order certain, and being relaxed it orders nothing for TSan. */
static void *add(void *lock)
{
	while (!__atomic_load_n(&turn, __ATOMIC_RELAXED))
		g_thread_yield();
	g_mutex_lock(lock);
	count++;
	g_mutex_unlock(lock);
	return NULL;
}

int main(int argc, char **argv)
{
	static GMutex other;
	GThread *thread = g_thread_new("add", add, g_strcmp0(argv[1], "locked") ? &other : &shared);

	g_mutex_lock(&shared);
	count++;
	g_mutex_unlock(&shared);
	__atomic_store_n(&turn, 1, __ATOMIC_RELAXED);
	g_thread_join(thread);
	return count != 2;
}
