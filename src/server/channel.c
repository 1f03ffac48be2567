#include "server/channel.h"

#include <sys/eventfd.h>

#include "base/error.h"
#include "base/fd.h"
#include "mcp/rpc.h"

#define BEAT (2 * G_TIME_SPAN_SECOND)
#define GRACE (500 * G_TIME_SPAN_MILLISECOND)
#define MAX_PENDING 64
#define MAX_QUEUED 1000

struct Switchboard {
	GMutex lock; /* taken before a channel's */
	GPtrArray *channels;
	int closed; /* atomic */
};

struct Channel {
	Switchboard *board;
	char *session;
	int bell; /* an eventfd */

	GMutex lock;
	GQueue outbox;	/* char * */
	GQueue pending; /* Pending * */
	gint64 next_beat;
	gint64 interrupt_at; /* G_MAXINT64 unless calls are in their last moment */
	bool rung, closed, ended;
};

struct Pending {
	Channel *channel;
	Work work; /* owns its strings */
	GThread *thread;
	GCancellable *cancel;

	/* Under the channel's lock: */
	char *text;
	char *response; /* set when the thread is done */
	int notifications;
	bool withdrawn;
};

#define LOCK(owner) g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&(owner)->lock)

static void ring(Channel *channel)
{
	channel->rung = true;
	eventfd_write(channel->bell, 1);
}

static void queue_progress(Pending *pending)
{
	g_autoptr(GString) params = NULL;
	GString *message;

	if (!pending->work.token || pending->withdrawn || pending->response)
		return;
	params = g_string_new(NULL);
	g_string_printf(params, "{\"progressToken\":%s,\"progress\":%d", pending->work.token,
			++pending->notifications);
	if (pending->text)
		json_quote(g_string_append(params, ",\"message\":"), pending->text, -1);
	message = g_string_new(NULL);
	rpc_request(message, NULL, "notifications/progress", g_string_append_c(params, '}')->str);
	g_queue_push_tail(&pending->channel->outbox, g_string_free(message, FALSE));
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
		ring(pending->channel);
	}
}

GCancellable *pending_cancellable(const Pending *pending)
{
	return pending->cancel;
}

static void *pending_run(void *data)
{
	Pending *pending = data;
	GString *response = g_string_new(NULL);

	pending->work.answer(pending->work.data, pending->work.request, pending, response);
	g_mutex_lock(&pending->channel->lock);
	pending->response = g_string_free(response, FALSE);
	ring(pending->channel);
	g_mutex_unlock(&pending->channel->lock);
	return NULL;
}

static void pending_free(void *data)
{
	Pending *pending = data;

	g_clear_pointer(&pending->thread, g_thread_join);
	g_object_unref(pending->cancel);
	g_free((char *)pending->work.id);
	g_free((char *)pending->work.token);
	g_free((char *)pending->work.request);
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
			g_ptr_array_add(to_trip, g_object_ref(pending->cancel));
		}
	}
}

Switchboard *switchboard_new(void)
{
	Switchboard *board = g_new0(Switchboard, 1);

	g_mutex_init(&board->lock);
	board->channels = g_ptr_array_new();
	return board;
}

void switchboard_cancel(Switchboard *board, const char *session, const char *id)
{
	g_autoptr(GPtrArray) to_trip = g_ptr_array_new_with_free_func(trip);
	LOCK(board);

	for (guint i = 0; session && i < board->channels->len; i++) {
		Channel *channel = board->channels->pdata[i];

		if (g_strcmp0(channel->session, session) == 0) {
			g_mutex_lock(&channel->lock);
			gather(channel, id, true, to_trip);
			g_mutex_unlock(&channel->lock);
		}
	}
}

void switchboard_close(Switchboard *board)
{
	LOCK(board);

	g_atomic_int_set(&board->closed, true);
	for (guint i = 0; i < board->channels->len; i++)
		channel_close(board->channels->pdata[i]);
}

bool switchboard_is_closed(Switchboard *board)
{
	return g_atomic_int_get(&board->closed);
}

void switchboard_free(Switchboard *board)
{
	g_ptr_array_unref(board->channels);
	g_mutex_clear(&board->lock);
	g_free(board);
}

Channel *channel_open(Switchboard *board, const char *session)
{
	Channel *channel = g_atomic_rc_box_new0(Channel);
	LOCK(board);

	g_mutex_init(&channel->lock);
	channel->board = board;
	channel->session = g_strdup(session);
	/* Should descriptors run out, poll() ignores the -1 and news waits for the next beat. */
	channel->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	channel->next_beat = g_get_monotonic_time() + BEAT;
	channel->interrupt_at = G_MAXINT64;
	if (switchboard_is_closed(board))
		channel_close(channel);
	g_ptr_array_add(board->channels, channel);
	return channel;
}

void channel_end(Channel *channel)
{
	GPtrArray *to_trip = g_ptr_array_new_with_free_func(trip);
	GQueue pending;

	g_mutex_lock(&channel->board->lock);
	g_ptr_array_remove_fast(channel->board->channels, channel);
	g_mutex_unlock(&channel->board->lock);

	g_mutex_lock(&channel->lock);
	gather(channel, NULL, true, to_trip);
	pending = channel->pending;
	g_queue_init(&channel->pending);
	channel->ended = true;
	g_mutex_unlock(&channel->lock);

	g_ptr_array_unref(to_trip);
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
	fd_close(&channel->bell);
	g_free(channel->session);
	g_mutex_clear(&channel->lock);
}

void channel_unref(Channel *channel)
{
	g_atomic_rc_box_release_full(channel, channel_clear);
}

bool channel_start(Channel *channel, const Work *work, GError **error)
{
	Pending *pending;
	LOCK(channel);

	if (channel->ended)
		return error_set(error, ERR_UNAVAILABLE, "the event stream has ended; reconnect");
	if (channel->pending.length >= MAX_PENDING)
		return error_set(error, ERR_LIMIT,
				 "%d calls are waiting on this connection; let one end first",
				 MAX_PENDING);
	pending = g_new(Pending, 1);
	*pending = (Pending){ .channel = channel, .work = *work, .cancel = g_cancellable_new() };
	pending->work.id = g_strdup(work->id);
	pending->work.token = g_strdup(work->token);
	pending->work.request = g_strdup(work->request);
	pending->thread = g_thread_try_new("call", pending_run, pending, error);
	if (!pending->thread) {
		pending_free(pending);
		return false;
	}
	g_queue_push_tail(&channel->pending, pending);
	if (channel->closed)
		channel->interrupt_at = g_get_monotonic_time() + GRACE;
	return true;
}

void channel_send(Channel *channel, const char *message)
{
	LOCK(channel);

	g_queue_push_tail(&channel->outbox, g_strdup(message));
	ring(channel);
}

int channel_prepare_poll(Channel *channel, struct pollfd *entry)
{
	LOCK(channel);
	gint64 left = MIN(channel->next_beat, channel->interrupt_at) - g_get_monotonic_time();

	*entry = (struct pollfd){ .fd = channel->bell, .events = POLLIN };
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
	eventfd_t rings;
	LOCK(channel);

	if (channel->rung) {
		channel->rung = false;
		eventfd_read(channel->bell, &rings);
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
	ring(channel);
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

		if (!pending->withdrawn)
			strv_add(&requests, pending->work.request);
	}
	return requests;
}
