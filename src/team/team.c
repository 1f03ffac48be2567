#include "store/storage.h"
#include "team/inside.h"

#define KEPT_MESSAGES 20000

static void wake(GCancellable *unused, Team *team)
{
	LOCK(team);

	team->news++;
	g_cond_broadcast(&team->changed);
}

static void hear(void *data, const Event *event)
{
	Team *team = data;

	if (event->kind == EVENT_MESSAGE)
		wake(NULL, team);
	if (event->kind == EVENT_MESSAGE || event->kind == EVENT_JOB_ENDED ||
	    event->kind == EVENT_JOB_RECORD)
		telegram_wake(team->telegram);
}

/* A message that a session or a stored job has yet to deal with stays, and so does that session. */
static bool forget(Store *store, void *data, GError **error)
{
	gint64 before = *(gint64 *)data;

	return store_run(store, error,
			 "DELETE FROM mail WHERE (received < ? OR id <= (SELECT max(id) FROM mail) "
			 "- ?)"
			 " AND (done OR iif(recipient = '" OWNER "', delivered, recipient NOT IN"
			 " (SELECT id FROM sessions UNION ALL SELECT id FROM jobs)))",
			 "ti", before, KEPT_MESSAGES) &&
	       store_run(store, error,
			 "DELETE FROM sessions WHERE seen < ? AND id NOT IN"
			 " (SELECT recipient FROM mail WHERE done IS NULL UNION ALL SELECT id FROM "
			 "jobs)",
			 "t", before) &&
	       store_run(store, error,
			 "DELETE FROM handovers WHERE sender NOT IN (SELECT id FROM sessions)", "");
}

static void sweep_mail(void *data, Sweep *sweep)
{
	gint64 before =
		sweep_days_ago(sweep, sweep->config->team.session_days) / G_TIME_SPAN_MILLISECOND;

	store_transact(((Team *)data)->store, forget, &before, NULL);
}

Team *team_new(const Services *services, const Config *config)
{
	Team *team = g_new0(Team, 1);

	g_mutex_init(&team->lock);
	g_cond_init(&team->changed);
	team->services = services;
	team->store = queue_store(services->queue);
	team->telegram = telegram_new(services);
	events_listen(services->events, hear, team);
	storage_add_sweeper(services->storage, sweep_mail, team);
	team_configure(team, config);
	return team;
}

void team_configure(Team *team, const Config *config)
{
	telegram_configure(team->telegram, config);
}

void team_stop(Team *team)
{
	LOCK(team);

	team->stopping = true;
	g_cond_broadcast(&team->changed);
}

void team_free(Team *team)
{
	storage_remove_sweeper(team->services->storage, team);
	events_leave(team->services->events, team);
	telegram_free(team->telegram);
	g_cond_clear(&team->changed);
	g_mutex_clear(&team->lock);
	g_free(team);
}

bool team_is_owner(const Call *call)
{
	const Caller *caller = call->caller;

	return caller->terminal || (caller->console && g_str_equal(caller->user, OWNER));
}

const char *team_viewer(const Call *call)
{
	return team_is_owner(call) ? NULL : call->caller->user;
}

guint64 team_count_news(Team *team)
{
	LOCK(team);

	return team->news;
}

bool team_await_news(Team *team, guint64 news, gint64 deadline, GCancellable *cancel)
{
	gulong handler = cancel ? g_cancellable_connect(cancel, G_CALLBACK(wake), team, NULL) : 0;
	bool came;

	{
		LOCK(team);

		while (team->news == news && !team->stopping &&
		       g_cond_wait_until(&team->changed, &team->lock, deadline))
			;
		came = team->news != news && !team->stopping;
	}
	g_cancellable_disconnect(cancel, handler);
	return came && !g_cancellable_is_cancelled(cancel) && g_get_monotonic_time() < deadline;
}

json_object *team_collect(GPtrArray *taken)
{
	g_autoptr(GPtrArray) rows = taken;
	json_object *list = rows ? json_object_new_array() : NULL;

	for (guint i = 0; rows && i < rows->len; i++)
		json_object_array_add(list, json_parse(*(GStrv)rows->pdata[i], -1, NULL));
	return list;
}
