#include "dispatch/channel.h"

#include <sys/eventfd.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/lock.h"

#define BEAT (2 * G_TIME_SPAN_SECOND)
#define GRACE (500 * G_TIME_SPAN_MILLISECOND)
#define MAX_PENDING 64
#define MAX_QUEUED 1000
#define QUESTION_ID_LENGTH 16

struct Channels {
	Shared shared;
	GMutex lock; /* taken before a channel's */
	GPtrArray *open;
	int closed; /* atomic */
};

struct Channel {
	Channels *channels;
	char *session;

	GMutex lock;
	GCond changed;	/* a call was answered, interrupted, started or dismissed */
	int wake_fd;	/* an eventfd, from the first poll on */
	guint held;	/* calls that are admitted, and as yet neither started nor dismissed */
	GQueue outbox;	/* char * */
	GQueue pending; /* Pending * */
	gint64 next_beat;
	gint64 interrupt_at; /* G_MAXINT64 unless calls are in their last moment */
	bool woken, closed, ended;
};

struct Pending {
	Channel *channel;
	SlowCall work; /* owns its strings, and from its start on its request */
	GThread *thread;
	GCancellable *cancel;

	/* Under the channel's lock: */
	char *text;
	char *response;		 /* set when the thread is done */
	char *question, *answer; /* the id of a request to the client, and its response */
	int notifications;
	bool withdrawn, interrupted;
	bool passed_on; /* its thread has admitted the call that takes its place */
};

static void wake(Channel *channel)
{
	channel->woken = true;
	if (channel->wake_fd >= 0)
		eventfd_write(channel->wake_fd, 1);
}

static void queue_request(Pending *pending, const char *id, const char *method, const char *params)
{
	GString *message = g_string_new(NULL);

	rpc_request(message, id, method, params);
	g_queue_push_tail(&pending->channel->outbox, g_string_free(message, FALSE));
}

static void queue_progress(Pending *pending)
{
	g_autoptr(GString) params = NULL;

	if (!pending->work.token || pending->withdrawn || pending->response)
		return;
	params = g_string_new(NULL);
	g_string_printf(params, "{\"progressToken\":%s,\"progress\":%d", pending->work.token,
			++pending->notifications);
	if (pending->text)
		json_quote(g_string_append(params, ",\"message\":"), pending->text, -1);
	queue_request(pending, NULL, "notifications/progress", g_string_append_c(params, '}')->str);
}

void pending_report(Pending *pending, const char *text)
{
	LOCK(pending->channel);

	if (g_strcmp0(pending->text, text) == 0)
		return;
	g_free(pending->text);
	pending->text = g_strdup(text);
	if (pending->work.eager) {
		queue_progress(pending);
		wake(pending->channel);
	}
}

void pending_notify(Pending *pending, const char *method, const char *params)
{
	LOCK(pending->channel);

	if (pending->withdrawn || pending->channel->outbox.length >= MAX_QUEUED)
		return;
	queue_request(pending, NULL, method, params);
	wake(pending->channel);
}

char *pending_ask(Pending *pending, const char *method, const char *params, gint64 deadline)
{
	g_autofree char *random = text_random(QUESTION_ID_LENGTH);
	g_autofree char *id = g_strdup_printf("\"%s\"", random);
	g_autofree char *withdrawal = g_strdup_printf("{\"requestId\":%s}", id);
	Channel *channel = pending->channel;
	LOCK(channel);

	pending->question = id;
	queue_request(pending, id, method, params);
	wake(channel);
	while (!pending->answer && !pending->interrupted &&
	       g_cond_wait_until(&channel->changed, &channel->lock, deadline))
		continue;
	pending->question = NULL;
	if (!pending->answer) {
		queue_request(pending, NULL, "notifications/cancelled", withdrawal);
		wake(channel);
	}
	return g_steal_pointer(&pending->answer);
}

GCancellable *pending_cancellable(const Pending *pending)
{
	return pending->cancel;
}

static void *pending_run(void *data)
{
	Pending *pending = data;
	GString *response = g_string_new(NULL);

	pending->work.answer(pending->work.data, pending->work.request.text, pending, response);
	LOCK(pending->channel);
	pending->response = g_string_free(response, FALSE);
	wake(pending->channel);
	return NULL;
}

static void pending_free(void *data)
{
	Pending *pending = data;

	g_clear_pointer(&pending->thread, g_thread_join);
	g_object_unref(pending->cancel);
	g_free((char *)pending->work.id);
	g_free((char *)pending->work.token);
	g_free((char *)pending->work.request.text);
	g_free(pending->text);
	g_free(pending->response);
	g_free(pending);
}

/*
 * Cancelling runs the handlers' callbacks, which may want a lock under which they report progress.
 * So the cancellables are gathered under our locks, and tripped when this list is freed.
 */
static void trip(void *cancel)
{
	g_cancellable_cancel(cancel);
	g_object_unref(cancel);
}

static void gather(Channel *channel, const char *id, bool withdraw, GPtrArray *to_trip)
{
	for (GList *item = channel->pending.head; item; item = item->next) {
		Pending *pending = item->data;

		if (!id || g_str_equal(id, pending->work.id)) {
			pending->withdrawn |= withdraw;
			pending->interrupted = true;
			g_cond_broadcast(&channel->changed);
			g_ptr_array_add(to_trip, g_object_ref(pending->cancel));
		}
	}
}

static void withdraw_requests(Channel *channel, const char *id, GPtrArray *to_trip)
{
	LOCK(channel);

	gather(channel, id, true, to_trip);
}

Channels *channels_new(Shared shared)
{
	Channels *channels = g_new0(Channels, 1);

	g_mutex_init(&channels->lock);
	channels->shared = shared;
	channels->open = g_ptr_array_new();
	return channels;
}

const Shared *channels_shared(const Channels *channels)
{
	return &channels->shared;
}

void channels_cancel(Channels *channels, const char *session, const char *id)
{
	g_autoptr(GPtrArray) to_trip = g_ptr_array_new_with_free_func(trip);
	LOCK(channels);

	for (guint i = 0; session && i < channels->open->len; i++) {
		Channel *channel = channels->open->pdata[i];

		if (g_strcmp0(channel->session, session) == 0)
			withdraw_requests(channel, id, to_trip);
	}
}

static void take_answer(Channel *channel, const RpcMessage *response)
{
	LOCK(channel);

	for (GList *item = channel->pending.head; item; item = item->next) {
		Pending *pending = item->data;

		if (!pending->answer && g_strcmp0(pending->question, response->id) == 0) {
			pending->answer = raw_copy(response->whole);
			g_cond_broadcast(&channel->changed);
		}
	}
}

void channels_answer(Channels *channels, const char *session, const RpcMessage *response)
{
	LOCK(channels);

	for (guint i = 0; session && response->id && i < channels->open->len; i++) {
		Channel *channel = channels->open->pdata[i];

		if (g_strcmp0(channel->session, session) == 0)
			take_answer(channel, response);
	}
}

void channels_close(Channels *channels)
{
	LOCK(channels);

	g_atomic_int_set(&channels->closed, true);
	for (guint i = 0; i < channels->open->len; i++)
		channel_close(channels->open->pdata[i]);
}

bool channels_are_closed(Channels *channels)
{
	return g_atomic_int_get(&channels->closed);
}

void channels_free(Channels *channels)
{
	g_ptr_array_unref(channels->open);
	g_mutex_clear(&channels->lock);
	g_free(channels);
}

Channel *channel_open(Channels *channels, const char *session)
{
	Channel *channel = g_atomic_rc_box_new0(Channel);
	LOCK(channels);

	g_mutex_init(&channel->lock);
	channel->channels = channels;
	channel->session = g_strdup(session);
	g_cond_init(&channel->changed);
	channel->wake_fd = -1;
	channel->next_beat = g_get_monotonic_time() + BEAT;
	channel->interrupt_at = G_MAXINT64;
	if (channels_are_closed(channels))
		channel_close(channel);
	g_ptr_array_add(channels->open, channel);
	return channel;
}

void channel_end(Channel *channel)
{
	GPtrArray *to_trip = g_ptr_array_new_with_free_func(trip);
	GQueue pending;

	{
		LOCK(channel->channels);

		g_ptr_array_remove_fast(channel->channels->open, channel);
	}
	{
		LOCK(channel);

		gather(channel, NULL, true, to_trip);
		channel->ended = true;
	}
	g_ptr_array_unref(to_trip);

	{
		LOCK(channel);

		while (channel->held)
			g_cond_wait(&channel->changed, &channel->lock);
		pending = channel->pending;
		g_queue_init(&channel->pending);
	}
	g_queue_clear_full(&pending, pending_free);
	channel_unref(channel);
}

Channel *channel_ref(Channel *channel)
{
	return g_atomic_rc_box_acquire(channel);
}

static void channel_clear(void *data)
{
	Channel *channel = data;

	g_queue_clear_full(&channel->outbox, g_free);
	fd_close(&channel->wake_fd);
	g_free(channel->session);
	g_cond_clear(&channel->changed);
	g_mutex_clear(&channel->lock);
}

void channel_unref(Channel *channel)
{
	g_atomic_rc_box_release_full(channel, channel_clear);
}

/* A request that was put off is admitted again by its own thread, and counts only once. */
static guint count_others(Channel *channel)
{
	guint count = 0;

	for (GList *item = channel->pending.head; item; item = item->next) {
		Pending *pending = item->data;

		pending->passed_on |= pending->thread == g_thread_self();
		count += !pending->passed_on;
	}
	return count;
}

static bool has_room(Channel *channel, GError **error)
{
	if (channel->ended)
		return error_set(error, ERR_UNAVAILABLE, "the event stream has ended; reconnect");
	return count_others(channel) < MAX_PENDING ||
	       error_set(error, ERR_LIMIT,
			 "%d calls are waiting on this connection; let one end first", MAX_PENDING);
}

Pending *channel_admit(Channel *channel, const SlowCall *work, GError **error)
{
	Pending *pending;
	LOCK(channel);

	if (!has_room(channel, error))
		return NULL;
	pending = g_new(Pending, 1);
	*pending = (Pending){ .channel = channel, .work = *work, .cancel = g_cancellable_new() };
	pending->work.id = g_strdup(work->id);
	pending->work.token = g_strdup(work->token);
	g_queue_push_tail(&channel->pending, pending);
	channel->held++;
	if (channel->closed)
		channel->interrupt_at = g_get_monotonic_time() + GRACE;
	return pending;
}

static void let_go(Pending *pending)
{
	Channel *channel = pending->channel;

	if (!pending->thread) {
		g_queue_remove(&channel->pending, pending);
		pending_free(pending);
	}
	if (--channel->held == 0 && channel->ended)
		g_cond_broadcast(&channel->changed);
}

bool pending_start(Pending *pending, GError **error)
{
	bool started;
	LOCK(pending->channel);

	pending->work.request.text = raw_copy(pending->work.request);
	pending->thread = g_thread_try_new("call", pending_run, pending, error);
	started = pending->thread;
	let_go(pending);
	return started;
}

void pending_dismiss(Pending *pending)
{
	LOCK(pending->channel);

	pending->work.request.text = NULL;
	let_go(pending);
}

bool channel_start(Channel *channel, const SlowCall *work, GError **error)
{
	Pending *pending = channel_admit(channel, work, error);

	return pending && pending_start(pending, error);
}

void channel_send(Channel *channel, const char *message)
{
	LOCK(channel);

	g_queue_push_tail(&channel->outbox, g_strdup(message));
	wake(channel);
}

int channel_prepare_poll(Channel *channel, struct pollfd *entry)
{
	LOCK(channel);
	gint64 left = MIN(channel->next_beat, channel->interrupt_at) - g_get_monotonic_time();

	/* Should descriptors run out, poll() ignores the -1 and news waits for the next beat. */
	if (channel->wake_fd < 0)
		channel->wake_fd = eventfd(channel->woken, EFD_CLOEXEC | EFD_NONBLOCK);
	*entry = (struct pollfd){ .fd = channel->wake_fd, .events = POLLIN };
	return MAX(left, 0) / G_TIME_SPAN_MILLISECOND + 1;
}

static void collect_responses(Channel *channel)
{
	for (GList *item = channel->pending.head, *next; item; item = next) {
		Pending *pending = item->data;

		next = item->next;
		if (!pending->response)
			continue;
		if (!pending->withdrawn)
			g_queue_push_tail(&channel->outbox, g_steal_pointer(&pending->response));
		g_queue_delete_link(&channel->pending, item);
		pending_free(pending);
	}
}

static void beat(Channel *channel, gint64 now)
{
	for (GList *item = channel->pending.head; item; item = item->next)
		queue_progress(item->data);
	g_queue_push_tail(&channel->outbox, g_strdup(""));
	channel->next_beat = now + BEAT;
}

char *channel_next(Channel *channel)
{
	g_autoptr(GPtrArray) to_trip = NULL;
	gint64 now = g_get_monotonic_time();
	eventfd_t count;
	LOCK(channel);

	if (channel->woken) {
		channel->woken = false;
		eventfd_read(channel->wake_fd, &count);
		collect_responses(channel);
	}
	if (now >= channel->next_beat)
		beat(channel, now);
	if (now >= channel->interrupt_at) {
		to_trip = g_ptr_array_new_with_free_func(trip);
		gather(channel, NULL, false, to_trip);
		channel->interrupt_at = G_MAXINT64;
	}
	return g_queue_pop_head(&channel->outbox);
}

void channel_close(Channel *channel)
{
	LOCK(channel);

	channel->closed = true;
	channel->interrupt_at = g_get_monotonic_time() + GRACE;
	wake(channel);
}

bool channel_is_clogged(Channel *channel)
{
	LOCK(channel);

	return channel->outbox.length >= MAX_QUEUED;
}

bool channel_is_idle(Channel *channel)
{
	LOCK(channel);

	return !channel->pending.length && !channel->outbox.length;
}

GStrv channel_requests(Channel *channel)
{
	GStrv requests = NULL;
	LOCK(channel);

	for (GList *item = channel->pending.head; item; item = item->next) {
		const Pending *pending = item->data;

		if (pending->thread && !pending->withdrawn)
			strv_add(&requests, pending->work.request.text);
	}
	return requests;
}
