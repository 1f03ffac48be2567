#include "team/telegram.h"

#include "base/lock.h"
#include "base/log.h"
#include "jobs/record/outbox.h"
#include "team/chat.h"

#define MAX_BACK_OFF_MS 60000

struct Telegram {
	const Services *services;
	GThread *sender, *poller;
	GMutex sending; /* for their Chats */

	GMutex lock;
	GCond changed;
	Config *config;
	GCancellable *cancel; /* trips when the bot changes, and at the end */
	bool has_work, ending;
};

/* What one of the two threads works with. */
typedef struct {
	Telegram *telegram;
	Chat chat;
	int failures; /* in a row */
} BotThread;

static void thread_clear(BotThread *thread)
{
	g_clear_pointer(&thread->chat.config, config_unref);
	g_clear_object(&thread->chat.cancel);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BotThread, thread_clear)

/* Blocks until there is a bot and, for the sender, work. False at the end. */
static bool await_turn(BotThread *thread, bool sends)
{
	Telegram *telegram = thread->telegram;
	LOCK(telegram);

	while (!telegram->ending &&
	       !(outbox_is_wanted(telegram->config) && (!sends || telegram->has_work)))
		g_cond_wait(&telegram->changed, &telegram->lock);
	if (thread->chat.cancel != telegram->cancel)
		thread->chat.offset = thread->failures = 0;
	thread_clear(thread);
	thread->chat.services = telegram->services;
	thread->chat.sending = &telegram->sending;
	thread->chat.config = config_ref(telegram->config);
	thread->chat.cancel = g_object_ref(telegram->cancel);
	telegram->has_work &= !sends;
	return !telegram->ending;
}

static void report(const BotThread *thread, const GError *error)
{
	g_autofree char *text = mask_text(thread->chat.config->masker, error->message);

	log_line("Telegram: %s", text);
	events_publish(thread->telegram->services->events,
		       &(Event){ .kind = EVENT_ERROR, .subject = "telegram", .text = text });
}

/* Only the first failure in a row is reported. */
static void end_turn(BotThread *thread, const GError *error)
{
	Telegram *telegram = thread->telegram;
	gint64 pause = (gint64)thread->chat.config->limits.retry_milliseconds
		       << MIN(thread->failures, 16);
	gint64 until =
		g_get_monotonic_time() + MAX(MIN(pause, MAX_BACK_OFF_MS) * G_TIME_SPAN_MILLISECOND,
					     thread->chat.retry_after * G_TIME_SPAN_SECOND);

	thread->failures = error ? thread->failures + 1 : 0;
	if (!error || g_cancellable_is_cancelled(thread->chat.cancel))
		return;
	if (thread->failures == 1)
		report(thread, error);
	LOCK(telegram);
	while (!g_cancellable_is_cancelled(thread->chat.cancel) &&
	       g_cond_wait_until(&telegram->changed, &telegram->lock, until))
		;
}

static void *send_notices(void *telegram)
{
	g_auto(BotThread) thread = { telegram };

	while (await_turn(&thread, true)) {
		g_autoptr(GError) error = NULL;

		if (chat_send_next(&thread.chat, &error) || error)
			telegram_wake(telegram);
		end_turn(&thread, error);
	}
	return NULL;
}

static void *poll_replies(void *telegram)
{
	g_auto(BotThread) thread = { telegram };

	while (await_turn(&thread, false)) {
		g_autoptr(GError) error = NULL;

		chat_poll(&thread.chat, &error);
		end_turn(&thread, error);
	}
	return NULL;
}

Telegram *telegram_new(const Services *services)
{
	Telegram *telegram = g_new0(Telegram, 1);

	g_mutex_init(&telegram->sending);
	g_mutex_init(&telegram->lock);
	g_cond_init(&telegram->changed);
	telegram->services = services;
	return telegram;
}

static char *describe_bot(const Config *config)
{
	const char *token = outbox_is_wanted(config)
				    ? config_secret(config, config->telegram.token_secret, NULL)
				    : NULL;

	return token ? g_strdup_printf("%s %s %" G_GINT64_FORMAT, config->telegram.url, token,
				       config->telegram.chat_id)
		     : NULL;
}

/* Any other change leaves a send alone, which would go out twice, and a pause that was asked for.
 */
static bool has_same_bot(const Config *a, const Config *b)
{
	g_autofree char *first = describe_bot(a), *second = describe_bot(b);

	return g_strcmp0(first, second) == 0;
}

void telegram_configure(Telegram *telegram, const Config *config)
{
	LOCK(telegram);
	g_autoptr(Config) old = telegram->config;

	telegram->config = config_ref(config);
	if (!old || !has_same_bot(old, config)) {
		g_cancellable_cancel(telegram->cancel);
		g_clear_object(&telegram->cancel);
		telegram->cancel = g_cancellable_new();
	}
	telegram->has_work = true;
	g_cond_broadcast(&telegram->changed);
	if (!telegram->sender && outbox_is_wanted(config)) {
		telegram->sender = g_thread_new("telegram-out", send_notices, telegram);
		telegram->poller = g_thread_new("telegram-in", poll_replies, telegram);
	}
}

void telegram_wake(Telegram *telegram)
{
	LOCK(telegram);

	telegram->has_work = true;
	g_cond_broadcast(&telegram->changed);
}

void telegram_free(Telegram *telegram)
{
	{
		LOCK(telegram);

		telegram->ending = true;
		g_cancellable_cancel(telegram->cancel);
		g_cond_broadcast(&telegram->changed);
	}
	g_clear_pointer(&telegram->sender, g_thread_join);
	g_clear_pointer(&telegram->poller, g_thread_join);
	g_object_unref(telegram->cancel);
	config_unref(telegram->config);
	g_cond_clear(&telegram->changed);
	g_mutex_clear(&telegram->lock);
	g_mutex_clear(&telegram->sending);
	g_free(telegram);
}
