#include "base/events.h"

typedef struct {
	EventListener listener;
	void *data;
} Subscriber;

struct Events {
	GRWLock lock;
	GArray *subscribers;
};

Events *events_new(void)
{
	Events *events = g_new(Events, 1);

	g_rw_lock_init(&events->lock);
	events->subscribers = g_array_new(FALSE, FALSE, sizeof(Subscriber));
	return events;
}

void events_free(Events *events)
{
	g_array_unref(events->subscribers);
	g_rw_lock_clear(&events->lock);
	g_free(events);
}

void events_listen(Events *events, EventListener listener, void *data)
{
	g_autoptr(GRWLockWriterLocker) locked = g_rw_lock_writer_locker_new(&events->lock);

	g_array_append_vals(events->subscribers, &(Subscriber){ listener, data }, 1);
}

void events_leave(Events *events, void *data)
{
	g_autoptr(GRWLockWriterLocker) locked = g_rw_lock_writer_locker_new(&events->lock);

	for (guint i = events->subscribers->len; i-- > 0;) {
		if (g_array_index(events->subscribers, Subscriber, i).data == data)
			g_array_remove_index(events->subscribers, i);
	}
}

void events_publish(Events *events, const Event *event)
{
	g_autoptr(GRWLockReaderLocker) locked = g_rw_lock_reader_locker_new(&events->lock);

	for (guint i = 0; i < events->subscribers->len; i++) {
		const Subscriber *subscriber = &g_array_index(events->subscribers, Subscriber, i);

		subscriber->listener(subscriber->data, event);
	}
}
