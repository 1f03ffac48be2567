/* For team/ alone. */
#pragma once

#include "base/lock.h"
#include "team/mail.h"
#include "team/team.h"
#include "team/telegram.h"

struct Team {
	const Services *services;
	Store *store;
	Telegram *telegram;

	GMutex lock;
	GCond changed;
	guint64 news; /* counts the messages' events */
	bool stopping;
};

/* Whether the caller is the owner in person, who sees every user's sessions and speaks as OWNER. */
bool team_is_owner(const Call *call);

/* The user to whom a listing is confined; NULL for the owner. */
const char *team_viewer(const Call *call);

/* Whether the session was opened for a local_only project. */
bool team_is_local_only(Store *store, const char *session);

guint64 team_count_news(Team *team);

/* Until there is more than `news`. False at the deadline, on cancelling, and when the team stops.
 */
bool team_await_news(Team *team, guint64 news, gint64 deadline, GCancellable *cancel);

/* An array of the objects that `rows`, which it takes, hold as text. NULL for NULL. */
json_object *team_collect(GPtrArray *rows);
