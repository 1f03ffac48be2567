/* A clock for limits on work: it stands still while the thread waits for a busy machine. */
#pragma once

#include <glib.h>
#include <time.h>

/* The processor time that this thread has used. It costs a system call. */
static inline gint64 processor_microseconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}
