/*
 * An upstream with a handshake asks its questions in the middle of a call. A stateless client gets
 * them as the call's result, and answers in a new request. Meanwhile the call waits here.
 * Thread-safe.
 */
#pragma once

#include "upstream/upstreams.h"

/* How long a client may take to answer an upstream's question. */
#define ANSWER_TIME (10 * G_TIME_SPAN_MINUTE)

typedef struct HeldCalls HeldCalls;

typedef struct {
	UpstreamCall *call;
	char *claim;		    /* whose call of what it is */
	char *id, *method, *params; /* of the question */
	gint64 until;
} HeldCall;

/* Cancels the call, if it is still there. */
void held_call_free(HeldCall *held);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeldCall, held_call_free)

HeldCalls *held_calls_new(void);
void held_calls_free(HeldCalls *held_calls);

/* Takes over `held`, and returns its unguessable `requestState`. When full, the oldest call ends.
 */
char *held_calls_put(HeldCalls *held_calls, HeldCall *held);

/* Whether a `requestState` is one of those, and not an upstream's own. */
bool held_calls_made(const char *state);

/* Hands the call back, once, and only for the same claim. Else NULL. */
HeldCall *held_calls_take(HeldCalls *held_calls, const char *state, const char *claim);

/* Ends the calls that have waited too long. */
void held_calls_sweep(HeldCalls *held_calls);
