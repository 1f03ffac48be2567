/*
 * What clients hear without asking: that a list has changed, or a resource to which they
 * subscribed. A session with a handshake hears it on its lasting stream, and a stateless client for
 * as long as its subscriptions/listen is open. Thread-safe; the main loop does the sending.
 */
#pragma once

#include "dispatch/session.h"
#include "gateway/gateway.h"

typedef struct Notices Notices;

/* After gateway_start(). */
Notices *notices_new(Gateway *gateway);
void notices_free(Notices *notices);

static inline Notices *notices_of(const Session *session)
{
	return channels_shared(session->channels)->notices;
}

/* From now on the session's notifications go to `channel`. */
void notices_attach(const Session *session, Channel *channel);

/* Before a channel ends. A session's subscriptions and log level last for another hour. */
void notices_detach(Notices *notices, Channel *channel);

/* Drops those at once. `scope` is from session_scope(). */
void notices_forget(Notices *notices, const char *scope);

/* Drops those whose hour is over. */
void notices_sweep(Notices *notices);

/* Ends the session's subscriptions/listen with this id, if there is one. */
void notices_cancel(const Session *session, const char *id);

/* The methods. */
RpcCode notices_listen(Session *session, const Request *request, GString *out);
RpcCode notices_subscribe(Session *session, const Request *request, GString *out);
RpcCode notices_unsubscribe(Session *session, const Request *request, GString *out);
RpcCode notices_set_level(Session *session, const Request *request, GString *out);

/* The least level of the log messages that a request's client wants, static; NULL for none. */
const char *notices_log_level(const Session *session, const Request *request);

/* Whether a log message with these parameters is of that level or above. */
bool notices_is_loud(Raw params, const char *level);

/*
 * What the session's channel is to hear, for the next gateway; may be NULL. That one cannot know
 * what changed in between, so it reports every list.
 */
GStrv notices_save(const Session *session);
void notices_restore(const Session *session, Strings saved);
