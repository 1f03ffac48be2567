/*
 * The way back to a client while its calls wait. Each such call runs on a thread of its own; the
 * connection's thread polls the channel and writes what it yields, so that only it can be held up
 * by a client that does not read. Thread-safe.
 */
#pragma once

#include <gio/gio.h>
#include <poll.h>
#include <stdbool.h>

#include "mcp/rpc.h"

/* All open channels. Through it, a request on one connection cancels a call on another. */
typedef struct Channels Channels;
typedef struct Channel Channel;
typedef struct Pending Pending;

/* What else the connections of one gateway share. */
typedef struct {
	struct Gateway *gateway;
	struct Notices *notices;
	struct HeldCalls *held_calls;
} Shared;

Channels *channels_new(Shared shared);
const Shared *channels_shared(const Channels *channels);

/* Cancels a session's request, or with a NULL `id` all of them. They get no response. */
void channels_cancel(Channels *channels, const char *session, const char *id);

/* Hands a client's response to the call of its session that asked for it, if there is one. */
void channels_answer(Channels *channels, const char *session, const RpcMessage *response);

/* Closes every channel, also those opened later. */
void channels_close(Channels *channels);
bool channels_are_closed(Channels *channels);

/* When every channel has ended. */
void channels_free(Channels *channels);

/* A NULL `session` matches no cancellation. The owner ends the channel with channel_end(). */
Channel *channel_open(Channels *channels, const char *session);

/* Cancels the calls, waits for them to return, and drops the owner's reference. */
void channel_end(Channel *channel);

Channel *channel_ref(Channel *channel);
void channel_unref(Channel *channel);

typedef struct {
	const char *id;	   /* of the request, as JSON text */
	const char *token; /* for progress, as JSON text; NULL when the client wants none */
	Raw request;	   /* the whole message */
	bool eager;	   /* each new progress text goes out at once, not with the next beat */
	/* Appends the response to `request`, and frees `data`. */
	void (*answer)(void *data, const char *request, Pending *pending, GString *response);
	void *data;
} SlowCall;

/* Starts the work, whose strings are copied. On failure `data` stays the caller's. */
bool channel_start(Channel *channel, const SlowCall *work, GError **error);

/*
 * The same in two steps, for work that is mostly over at once and so needs no thread. An admitted
 * call can be cancelled. Its caller then starts it, or dismisses it and answers in its place.
 * A start that fails dismisses it.
 */
Pending *channel_admit(Channel *channel, const SlowCall *work, GError **error);
bool pending_start(Pending *pending, GError **error);
void pending_dismiss(Pending *pending);

/* For SlowCall.answer: what tells it to stop, and the text of its coming progress notifications. */
GCancellable *pending_cancellable(const Pending *pending);
void pending_report(Pending *pending, const char *text);

/* Sends a notification about the call, unless the client is far behind. `params` is JSON text. */
void pending_notify(Pending *pending, const char *method, const char *params);

/* Sends a request and returns the client's response. NULL when the call ends or time runs out. */
char *pending_ask(Pending *pending, const char *method, const char *params, gint64 deadline);

/* Whether the client is so far behind that it should get no new work done. */
bool channel_is_clogged(Channel *channel);

/* Queues a message. */
void channel_send(Channel *channel, const char *message);

/* Fills in the descriptor that announces news, and returns the poll timeout in milliseconds. */
int channel_prepare_poll(Channel *channel, struct pollfd *entry);

/*
 * The next message to write, or NULL. Every few seconds that is a progress notification for each
 * waiting call, and then "" for a transport to keep its connection alive with.
 */
char *channel_next(Channel *channel);

/* Gives waiting calls a moment to end, then interrupts them. Their responses still come. */
void channel_close(Channel *channel);

/* Whether no call waits and no message is queued. */
bool channel_is_idle(Channel *channel);

/* The requests that wait for a response; NULL when there are none. */
GStrv channel_requests(Channel *channel);
