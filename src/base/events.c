#include "base/events.h"

typedef struct {
	EventListener listener;
	void *data;
} Ear;

struct Events {
	GRWLock lock;
	GArray *ears;
};

Events *events_new(void)
{
	Events *events = g_new(Events, 1);

	g_rw_lock_init(&events->lock);
	events->ears = g_array_new(FALSE, FALSE, sizeof(Ear));
	return events;
}

void events_free(Events *events)
{
	g_array_unref(events->ears);
	g_rw_lock_clear(&events->lock);
	g_free(events);
}

void events_listen(Events *events, EventListener listener, void *data)
{
	g_autoptr(GRWLockWriterLocker) locked = g_rw_lock_writer_locker_new(&events->lock);

	g_array_append_vals(events->ears, &(Ear){ listener, data }, 1);
}

void events_leave(Events *events, void *data)
{
	g_autoptr(GRWLockWriterLocker) locked = g_rw_lock_writer_locker_new(&events->lock);

	for (guint i = events->ears->len; i-- > 0;) {
		if (g_array_index(events->ears, Ear, i).data == data)
			g_array_remove_index(events->ears, i);
	}
}

void events_publish(Events *events, const Event *event)
{
	g_autoptr(GRWLockReaderLocker) locked = g_rw_lock_reader_locker_new(&events->lock);

	for (guint i = 0; i < events->ears->len; i++) {
		const Ear *ear = &g_array_index(events->ears, Ear, i);

		ear->listener(ear->data, event);
	}
}
