/* What wakes a thread that waits on descriptors: an eventfd. A wakeup is kept until it is cleared.
 */
#pragma once

#include <glib.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/eventfd.h>

/* A wait that ends when the wakeup is sent, the other descriptor is readable, or the time is up. */
typedef struct {
	int wakeup, cancel; /* -1 for none */
	int milliseconds;
} Wait;

static inline int wakeup_new(void)
{
	return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

static inline void wakeup_send(int wakeup)
{
	eventfd_write(wakeup, 1);
}

static inline void wakeup_clear(int wakeup)
{
	eventfd_read(wakeup, &(eventfd_t){ 0 });
}

/* Waits, also for `fd` unless that is -1, and returns whether that is readable. */
static inline bool wakeup_wait(Wait wait, int fd)
{
	struct pollfd entries[] = { { wait.wakeup, POLLIN },
				    { wait.cancel, POLLIN },
				    { fd, POLLIN } };

	poll(entries, G_N_ELEMENTS(entries), wait.milliseconds);
	if (entries[0].revents)
		wakeup_clear(wait.wakeup);
	return entries[2].revents;
}

static inline gint64 deadline_in(double seconds)
{
	return g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
}

/* Rounded up, so that a wait does not end just before its deadline. */
static inline int milliseconds_until(gint64 deadline)
{
	gint64 left = MAX(deadline, 0) - g_get_monotonic_time();

	return left <= 0 ? 0 : MIN(left / 1000 + 1, G_MAXINT);
}
