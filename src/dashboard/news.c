#include "dashboard/news.h"

#include "base/lock.h"
#include "dashboard/view.h"

#define BARE(kind) "{\"kind\":\"" kind "\"}"

struct News {
	Gateway *gateway;
	Channels *channels;
	GMutex lock;
	GPtrArray *watchers;
	GHashTable *drafts; /* a job's id to its Draft */
};

/* The events of a reply that is being generated, for those who come in its middle. */
typedef struct {
	char *user;
	GString *events;
} Draft;

typedef struct {
	News *news;
	char *user;
	Channel *channel;
	bool behind;	  /* it was told to start again, and gets no more; under the lock */
	char *last_board; /* as it was sent */
} Watcher;

static const char *const kinds[] = {
	[EVENT_JOB] = "job",
	[EVENT_JOB_ENDED] = "spending",
	[EVENT_JOB_ROUND] = "spending",
	[EVENT_JOB_STREAM] = "stream",
	[EVENT_JOB_RECORD] = "job",
	[EVENT_MESSAGE] = "message",
	[EVENT_SESSION] = "session",
	[EVENT_CONFIG] = "config",
	[EVENT_TOOLS] = "tools",
	[EVENT_UPSTREAM] = "tools",
	[EVENT_ERROR] = "error",
};

static void draft_free(void *data)
{
	Draft *draft = data;

	g_string_free(draft->events, TRUE);
	g_free(draft->user);
	g_free(draft);
}

static bool sees(const Watcher *watcher, const char *user)
{
	return !watcher->user || g_strcmp0(watcher->user, user) == 0;
}

static char *print_event(const Event *event)
{
	g_autoptr(json_object) json = json_object_new_object();

	json_set_string(json, "kind", kinds[event->kind]);
	json_set_string(json, "subject", event->subject);
	if (event->kind == EVENT_JOB_STREAM) {
		json_set_string(json, "part", event->outcome);
		json_set_string(json, "text", event->text);
	}
	return g_strdup(json_text(json));
}

static void keep_draft(News *news, const Event *event, const char *message)
{
	Draft *draft = g_hash_table_lookup(news->drafts, event->subject);

	if (!event->text) {
		g_hash_table_remove(news->drafts, event->subject);
		return;
	}
	if (!draft) {
		draft = g_new(Draft, 1);
		*draft = (Draft){ g_strdup(event->user), g_string_new(NULL) };
		g_hash_table_insert(news->drafts, g_strdup(event->subject), draft);
	}
	exchange_frame_event(NULL, message, draft->events);
}

static void on_event(void *data, const Event *event)
{
	News *news = data;
	LOCK(news);
	bool streams = event->kind == EVENT_JOB_STREAM;
	g_autofree char *message = NULL;

	if (event->kind >= G_N_ELEMENTS(kinds) || (!streams && news->watchers->len == 0))
		return;
	message = print_event(event);
	if (streams)
		keep_draft(news, event, message);
	for (guint i = 0; i < news->watchers->len; i++) {
		Watcher *watcher = news->watchers->pdata[i];

		if (watcher->behind || !sees(watcher, event->user))
			continue;
		watcher->behind = channel_is_clogged(watcher->channel);
		channel_send(watcher->channel, watcher->behind ? BARE("behind") : message);
	}
}

News *news_new(Gateway *gateway, Channels *channels)
{
	News *news = g_new(News, 1);

	*news = (News){ .gateway = gateway,
			.channels = channels,
			.watchers = g_ptr_array_new(),
			.drafts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							draft_free) };
	g_mutex_init(&news->lock);
	events_listen(gateway_services(gateway)->events, on_event, news);
	return news;
}

void news_free(News *news)
{
	events_leave(gateway_services(news->gateway)->events, news);
	g_hash_table_unref(news->drafts);
	g_ptr_array_unref(news->watchers);
	g_mutex_clear(&news->lock);
	g_free(news);
}

/* The board publishes nothing, so it is looked at whenever the stream has no more to say. */
static void frame_board(Watcher *watcher, GString *out)
{
	Gateway *gateway = watcher->news->gateway;
	g_autoptr(Config) config = gateway_config(gateway);
	g_autoptr(json_object) json = json_object_new_object();
	const Viewer viewer = { gateway_services(gateway)->queue, config, watcher->user };

	json_set_string(json, "kind", "board");
	json_object_object_add(json, "jobs", view_board(&viewer));
	mask_strings(config->masker, json);
	if (g_strcmp0(json_text(json), watcher->last_board) == 0)
		return;
	text_set(&watcher->last_board, json_text(json));
	exchange_frame_event(NULL, watcher->last_board, out);
}

/* A script cannot see the comment that keeps other streams alive, and this one watches for it. */
static void frame(void *data, const char *message, GString *out)
{
	Watcher *watcher = data;

	exchange_frame_event(NULL, *message ? message : BARE("beat"), out);
	if (channel_is_idle(watcher->channel))
		frame_board(watcher, out);
}

static void leave(void *data)
{
	Watcher *watcher = data;
	LOCK(watcher->news);

	g_ptr_array_remove_fast(watcher->news->watchers, watcher);
	g_free(watcher->last_board);
	g_free(watcher->user);
	g_free(watcher);
}

/* Under one lock, so that each piece of a reply is either in `opening` or comes as news. */
static void join(Watcher *watcher, GString *opening)
{
	LOCK(watcher->news);
	GHashTableIter drafts;
	void *draft;

	exchange_frame_event(NULL, BARE("begin"), opening);
	g_hash_table_iter_init(&drafts, watcher->news->drafts);
	while (g_hash_table_iter_next(&drafts, NULL, &draft)) {
		if (sees(watcher, ((Draft *)draft)->user))
			g_string_append(opening, ((Draft *)draft)->events->str);
	}
	g_ptr_array_add(watcher->news->watchers, watcher);
}

enum MHD_Result news_stream(News *news, const Exchange *exchange, const char *user)
{
	Watcher *watcher = g_new(Watcher, 1);
	g_autoptr(GString) opening = g_string_new(NULL);

	*watcher = (Watcher){ news, g_strdup(user), channel_open(news->channels, NULL) };
	join(watcher, opening);
	frame_board(watcher, opening);
	return exchange_stream(exchange, &(Stream){ .channel = watcher->channel,
						    .type = EVENT_STREAM,
						    .opening = opening->str,
						    .until_closed = news->channels,
						    .frame = frame,
						    .ended = leave,
						    .data = watcher });
}
