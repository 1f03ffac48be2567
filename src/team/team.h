/* Sessions, and the messages between them, their jobs and the owner. Thread-safe. */
#pragma once

#include "toolbox/tool.h"

typedef struct Team Team;

/* `services` has its queue, and outlives the team. */
Team *team_new(const Services *services, const Config *config);
void team_configure(Team *team, const Config *config);

/* Ends the waits for messages. */
void team_stop(Team *team);
void team_free(Team *team);

/* What session_open was given. Each may be NULL. */
typedef struct {
	const char *name, *project, *role, *handover;
} Opening;

/* Opens a session, or one of the user's own again, and appends "session ID" and its standing. */
bool team_open_session(const Call *call, const Opening *opening, GString *out, GError **error);

/* Fails unless the session is of the caller's user. Attributes the call to it. */
bool team_use_session(const Call *call, const char *session, GError **error);

/*
 * A reference to the configuration for a session's jobs: that of its project, if the caller can
 * reach one of the project's roots, and local_only if the project is.
 */
Config *team_configure_jobs(const Call *call, const char *session);

/*
 * The sessions that the caller may see, the latest used first, as an array of objects: id, user,
 * client, project, role, created, seen, open (messages). Times are Unix milliseconds; what is not
 * known is null.
 */
json_object *team_list_sessions(const Call *call, int limit, GError **error);

/* In the next three, `session` may be OWNER when the caller is the owner in person. */

/* `to` is a session, a job or OWNER; `job` may be NULL. Appends "message ID: received". */
bool team_send(const Call *call, const char *session, const char *to, const char *text,
	       const char *job, GString *out, GError **error);

/* Waits up to `seconds` for an open message, then appends the oldest, which are delivered by that.
 */
bool team_read_inbox(const Call *call, const char *session, int seconds, GString *out,
		     GError **error);

bool team_finish_message(const Call *call, const char *session, gint64 id, GError **error);

/* Notes that the owner was shown the messages in the array `ids`. Those to others stay as they are.
 */
bool team_deliver_to_owner(const Call *call, json_object *ids, GError **error);

/* The messages to `recipient` that are not done, of those that the caller may see. */
gint64 team_count_open(const Call *call, const char *recipient);

typedef struct {
	const char *party;   /* only those from or to this session, job or OWNER; may be NULL */
	const char *job;     /* only those on this job; may be NULL */
	const char *open_to; /* only those to this recipient that are not done; may be NULL */
	gint64 before;	     /* only ids below this, unless 0 */
	int limit;
} MessageFilter;

/*
 * The messages that the caller may see, the latest first, as an array of objects: id, from, to,
 * job, text, state ("received", "delivered" or "done"), and a time or null under each of these
 * three words.
 */
json_object *team_list_messages(const Call *call, const MessageFilter *filter, GError **error);
