#include "base/file_clock.h"

#define STEP_MICROSECONDS 500
#define MAX_STEPS 50 /* the clock may have been set back */

static _Atomic gint64 last_mark;

static gint64 read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return nanoseconds(time);
}

gint64 file_clock_mark(void)
{
	gint64 now = read_clock(CLOCK_REALTIME);

	last_mark = now;
	return now;
}

void file_clock_await(void)
{
	gint64 mark = last_mark;

	for (int steps = 0; steps < MAX_STEPS && read_clock(CLOCK_REALTIME_COARSE) <= mark; steps++)
		g_usleep(STEP_MICROSECONDS);
}
