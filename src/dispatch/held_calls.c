#include "dispatch/held_calls.h"

#include "base/lock.h"

#define STATE_PREFIX "geselle:"
#define STATE_LENGTH 26
#define MAX_PARKED 256

struct HeldCalls {
	GMutex lock;
	GPtrArray *calls, *states; /* side by side, the oldest first */
};

void held_call_free(HeldCall *held)
{
	g_clear_pointer(&held->call, upstream_call_free);
	g_free(held->claim);
	g_free(held->id);
	g_free(held->method);
	g_free(held->params);
	g_free(held);
}

HeldCalls *held_calls_new(void)
{
	HeldCalls *held_calls = g_new(HeldCalls, 1);

	g_mutex_init(&held_calls->lock);
	held_calls->calls = g_ptr_array_new_with_free_func((GDestroyNotify)held_call_free);
	held_calls->states = g_ptr_array_new_with_free_func(g_free);
	return held_calls;
}

void held_calls_free(HeldCalls *held_calls)
{
	g_ptr_array_unref(held_calls->states);
	g_ptr_array_unref(held_calls->calls);
	g_mutex_clear(&held_calls->lock);
	g_free(held_calls);
}

static HeldCall *take_out(HeldCalls *held_calls, guint index)
{
	g_ptr_array_remove_index(held_calls->states, index);
	return g_ptr_array_steal_index(held_calls->calls, index);
}

char *held_calls_put(HeldCalls *held_calls, HeldCall *held)
{
	g_autofree char *random = text_random(STATE_LENGTH);
	char *state = g_strconcat(STATE_PREFIX, random, NULL);
	LOCK(held_calls);

	if (held_calls->calls->len == MAX_PARKED)
		held_call_free(take_out(held_calls, 0));
	held->until = g_get_monotonic_time() + ANSWER_TIME;
	g_ptr_array_add(held_calls->calls, held);
	g_ptr_array_add(held_calls->states, g_strdup(state));
	return state;
}

bool held_calls_made(const char *state)
{
	return state && g_str_has_prefix(state, STATE_PREFIX);
}

HeldCall *held_calls_take(HeldCalls *held_calls, const char *state, const char *claim)
{
	guint index;
	LOCK(held_calls);

	if (!g_ptr_array_find_with_equal_func(held_calls->states, state, g_str_equal, &index) ||
	    !g_str_equal(((HeldCall *)held_calls->calls->pdata[index])->claim, claim))
		return NULL;
	return take_out(held_calls, index);
}

void held_calls_sweep(HeldCalls *held_calls)
{
	gint64 now = g_get_monotonic_time();
	LOCK(held_calls);

	while (held_calls->calls->len && ((HeldCall *)held_calls->calls->pdata[0])->until < now)
		held_call_free(take_out(held_calls, 0));
}
