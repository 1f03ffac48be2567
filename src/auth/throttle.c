#include "auth/throttle.h"

#include "base/lock.h"

#define BURST 10
#define PAUSE (THROTTLE_SECONDS * G_TIME_SPAN_SECOND)

bool throttle_allows(Throttle *throttle, const char *name)
{
	LOCK(throttle);
	gint64 *rested = &throttle->rested[g_str_hash(name) % G_N_ELEMENTS(throttle->rested)];
	gint64 now = g_get_monotonic_time(), next = MAX(*rested, now) + PAUSE;

	if (next - now > BURST * PAUSE)
		return false;
	*rested = next;
	return true;
}
