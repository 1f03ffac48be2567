#include "jobs/worker/inside.h"

/* What a job's records may come to, and what they take at first. */
#define RESERVED_BYTES 100000
#define FIRST_BYTES 20000

void queue_announce(Queue *queue, const Job *job, Event event)
{
	/* An item's tokens are those of its job. */
	event.subject = event.kind == EVENT_JOB_ROUND ? job->order.parent ?: job->id : job->id;
	event.user = job->caller->user;
	events_publish(queue->services->events, &event);
}

bool queue_reserve(Queue *queue, Room *room, GError **error)
{
	if (!storage_reserve(queue->services->storage, SHARE_RECORDS, RESERVED_BYTES, room, error))
		return false;
	room_use(room, FIRST_BYTES);
	return true;
}
