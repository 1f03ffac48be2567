#include "dispatch/parking.h"

#include "base/lock.h"

#define STATE_PREFIX "geselle:"
#define STATE_LENGTH 26
#define MAX_PARKED 256

struct Parking {
	GMutex lock;
	GPtrArray *calls, *states; /* side by side, the oldest first */
};

void parked_free(Parked *parked)
{
	g_clear_pointer(&parked->call, upstream_call_free);
	g_free(parked->claim);
	g_free(parked->id);
	g_free(parked->method);
	g_free(parked->params);
	g_free(parked);
}

Parking *parking_new(void)
{
	Parking *parking = g_new(Parking, 1);

	g_mutex_init(&parking->lock);
	parking->calls = g_ptr_array_new_with_free_func((GDestroyNotify)parked_free);
	parking->states = g_ptr_array_new_with_free_func(g_free);
	return parking;
}

void parking_free(Parking *parking)
{
	g_ptr_array_unref(parking->states);
	g_ptr_array_unref(parking->calls);
	g_mutex_clear(&parking->lock);
	g_free(parking);
}

static Parked *take_out(Parking *parking, guint index)
{
	g_ptr_array_remove_index(parking->states, index);
	return g_ptr_array_steal_index(parking->calls, index);
}

char *parking_put(Parking *parking, Parked *parked)
{
	g_autofree char *random = text_random(STATE_LENGTH);
	char *state = g_strconcat(STATE_PREFIX, random, NULL);
	LOCK(parking);

	if (parking->calls->len == MAX_PARKED)
		parked_free(take_out(parking, 0));
	parked->until = g_get_monotonic_time() + ANSWER_TIME;
	g_ptr_array_add(parking->calls, parked);
	g_ptr_array_add(parking->states, g_strdup(state));
	return state;
}

bool parking_made(const char *state)
{
	return state && g_str_has_prefix(state, STATE_PREFIX);
}

Parked *parking_take(Parking *parking, const char *state, const char *claim)
{
	guint index;
	LOCK(parking);

	if (!g_ptr_array_find_with_equal_func(parking->states, state, g_str_equal, &index) ||
	    !g_str_equal(((Parked *)parking->calls->pdata[index])->claim, claim))
		return NULL;
	return take_out(parking, index);
}

void parking_sweep(Parking *parking)
{
	gint64 now = g_get_monotonic_time();
	LOCK(parking);

	while (parking->calls->len && ((Parked *)parking->calls->pdata[0])->until < now)
		parked_free(take_out(parking, 0));
}
