/*
 * The times of files advance in ticks of some milliseconds. An edit within the tick of the last
 * build would look no newer than its product, and make would skip it. So a command's end is marked,
 * and whoever writes next waits, mostly for no time at all. Thread-safe.
 */
#pragma once

#include <glib.h>
#include <time.h>

static inline gint64 nanoseconds(struct timespec time)
{
	return CLAMP(time.tv_sec, 0, G_MAXUINT32) * G_GINT64_CONSTANT(1000000000) + time.tv_nsec;
}

/* Marks the present, and returns it in nanoseconds. */
gint64 file_clock_mark(void);

/* Returns once a file that is written gets a later time than the last mark. */
void file_clock_await(void);
