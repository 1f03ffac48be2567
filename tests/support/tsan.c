/*
 * GLib locks with futexes and counts references in code that ThreadSanitizer never saw, so it would
 * take all that they order for a race. In a build with GESELLE_TSAN, the linker sends our calls of
 * each function that is named after WRAP here, and these say what the call means.
 */
#include <gio/gio.h>
#include <sanitizer/tsan_interface.h>

#define WRAP(name, Result, ...)                                                                    \
	Result __real_##name(__VA_ARGS__);                                                         \
	Result __wrap_##name(__VA_ARGS__);                                                         \
	Result __wrap_##name(__VA_ARGS__)

void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);

/* For a call in which GLib allocates or frees under a lock of its own. */
#define UNSEEN(statement)                                                                          \
	do {                                                                                       \
		AnnotateIgnoreWritesBegin(__FILE__, __LINE__);                                     \
		statement;                                                                         \
		AnnotateIgnoreWritesEnd(__FILE__, __LINE__);                                       \
	} while (0)

/* ---- Locks ---- */

static void note_lock(GMutex *mutex, unsigned flags)
{
	__tsan_mutex_pre_lock(mutex, flags);
	__tsan_mutex_post_lock(mutex, flags, 0);
}

static void note_unlock(GMutex *mutex)
{
	__tsan_mutex_pre_unlock(mutex, 0);
	__tsan_mutex_post_unlock(mutex, 0);
}

WRAP(g_mutex_lock, void, GMutex *mutex)
{
	__real_g_mutex_lock(mutex);
	note_lock(mutex, 0);
}

WRAP(g_mutex_trylock, gboolean, GMutex *mutex)
{
	gboolean locked = __real_g_mutex_trylock(mutex);

	if (locked)
		note_lock(mutex, __tsan_mutex_try_lock);
	return locked;
}

WRAP(g_mutex_unlock, void, GMutex *mutex)
{
	note_unlock(mutex);
	__real_g_mutex_unlock(mutex);
}

WRAP(g_mutex_clear, void, GMutex *mutex)
{
	__tsan_mutex_destroy(mutex, 0);
	__real_g_mutex_clear(mutex);
}

WRAP(g_cond_wait, void, GCond *cond, GMutex *mutex)
{
	note_unlock(mutex);
	__real_g_cond_wait(cond, mutex);
	note_lock(mutex, 0);
}

WRAP(g_cond_wait_until, gboolean, GCond *cond, GMutex *mutex, gint64 end)
{
	gboolean woken;

	note_unlock(mutex);
	woken = __real_g_cond_wait_until(cond, mutex, end);
	note_lock(mutex, 0);
	return woken;
}

/* ---- Once ---- */

typedef struct {
	GOnce *once;
	GThreadFunc function;
	void *data;
} Once;

/* g_once() itself reads the status inline, and acquires what is released there. */
static void *run_once(void *data)
{
	const Once *call = data;
	void *result = call->function(call->data);

	__tsan_release((void *)&call->once->status);
	return result;
}

WRAP(g_once_impl, void *, GOnce *once, GThreadFunc function, void *data)
{
	void *result = __real_g_once_impl(once, run_once, &(Once){ once, function, data });

	__tsan_acquire((void *)&once->status);
	return result;
}

/* ---- References ---- */

static _Thread_local GDestroyNotify box_clear;

static void clear_box(void *box)
{
	__tsan_acquire(box);
	if (box_clear)
		box_clear(box);
}

WRAP(g_atomic_rc_box_release_full, void, void *box, GDestroyNotify clear)
{
	__tsan_release(box);
	box_clear = clear;
	__real_g_atomic_rc_box_release_full(box, clear_box);
}

WRAP(g_bytes_unref, void, GBytes *bytes)
{
	UNSEEN(__real_g_bytes_unref(bytes));
}

WRAP(g_intern_string, const char *, const char *text)
{
	const char *shared;

	UNSEEN(shared = __real_g_intern_string(text));
	return shared;
}

/* ---- Queues and pools ---- */

WRAP(g_async_queue_push, void, GAsyncQueue *queue, void *item)
{
	__tsan_release(queue);
	UNSEEN(__real_g_async_queue_push(queue, item));
}

WRAP(g_async_queue_pop, void *, GAsyncQueue *queue)
{
	void *item;

	UNSEEN(item = __real_g_async_queue_pop(queue));
	__tsan_acquire(queue);
	return item;
}

WRAP(g_async_queue_timeout_pop, void *, GAsyncQueue *queue, guint64 microseconds)
{
	void *item;

	UNSEEN(item = __real_g_async_queue_timeout_pop(queue, microseconds));
	if (item)
		__tsan_acquire(queue);
	return item;
}

WRAP(g_async_queue_unref, void, GAsyncQueue *queue)
{
	UNSEEN(__real_g_async_queue_unref(queue));
}

/* A task follows its push and precedes the pool's end. Tasks are not ordered among themselves. */
typedef struct {
	GFunc function;
	void *data;
} Pool;

static void run_task(void *task, void *data)
{
	Pool *pool = data;

	__tsan_acquire(task);
	pool->function(task, pool->data);
	__tsan_release(pool);
}

WRAP(g_thread_pool_new, GThreadPool *, GFunc function, void *data, int threads, gboolean exclusive,
     GError **error)
{
	Pool *pool = g_memdup2(&(Pool){ function, data }, sizeof(Pool));
	GThreadPool *made;

	UNSEEN(made = __real_g_thread_pool_new(run_task, pool, threads, exclusive, error));
	return made;
}

WRAP(g_thread_pool_push, gboolean, GThreadPool *pool, void *task, GError **error)
{
	gboolean pushed;

	__tsan_release(task);
	UNSEEN(pushed = __real_g_thread_pool_push(pool, task, error));
	return pushed;
}

WRAP(g_thread_pool_free, void, GThreadPool *made, gboolean at_once, gboolean waits)
{
	Pool *pool;

	UNSEEN(pool = made->user_data; __real_g_thread_pool_free(made, at_once, waits));
	if (!waits)
		return;
	__tsan_acquire(pool);
	g_free(pool);
}

/* ---- Cancelling ---- */

WRAP(g_cancellable_cancel, void, GCancellable *cancel)
{
	if (cancel)
		__tsan_release(cancel);
	UNSEEN(__real_g_cancellable_cancel(cancel));
}

WRAP(g_cancellable_is_cancelled, gboolean, GCancellable *cancel)
{
	gboolean cancelled = __real_g_cancellable_is_cancelled(cancel);

	if (cancelled)
		__tsan_acquire(cancel);
	return cancelled;
}
