#include "team/telegram.h"

#include "base/lock.h"
#include "base/log.h"
#include "jobs/outbox.h"
#include "team/chat.h"

#define MAX_BACK_OFF_MS 60000

struct Telegram {
	const Services *services;
	GThread *sender, *poller;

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
} Shift;

static void shift_clear(Shift *shift)
{
	g_clear_pointer(&shift->chat.config, config_unref);
	g_clear_object(&shift->chat.cancel);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shift, shift_clear)

/* Blocks until there is a bot and, for the sender, work. False at the end. */
static bool shift_begin(Shift *shift, bool sends)
{
	Telegram *telegram = shift->telegram;
	LOCK(telegram);

	while (!telegram->ending &&
	       !(outbox_is_wanted(telegram->config) && (!sends || telegram->has_work)))
		g_cond_wait(&telegram->changed, &telegram->lock);
	if (shift->chat.cancel != telegram->cancel)
		shift->chat.offset = shift->failures = 0;
	shift_clear(shift);
	shift->chat.services = telegram->services;
	shift->chat.config = config_ref(telegram->config);
	shift->chat.cancel = g_object_ref(telegram->cancel);
	telegram->has_work &= !sends;
	return !telegram->ending;
}

static void report(const Shift *shift, const GError *error)
{
	g_autofree char *text = mask_text(shift->chat.config->masker, error->message);

	log_line("Telegram: %s", text);
	events_publish(shift->telegram->services->events,
		       &(Event){ .kind = EVENT_ERROR, .subject = "telegram", .text = text });
}

/* Only the first failure in a row is reported. */
static void shift_end(Shift *shift, const GError *error)
{
	Telegram *telegram = shift->telegram;
	gint64 pause = (gint64)shift->chat.config->limits.retry_milliseconds
		       << MIN(shift->failures, 16);
	gint64 until =
		g_get_monotonic_time() + MAX(MIN(pause, MAX_BACK_OFF_MS) * G_TIME_SPAN_MILLISECOND,
					     shift->chat.retry_after * G_TIME_SPAN_SECOND);
	g_autoptr(GMutexLocker) locked = NULL;

	shift->failures = error ? shift->failures + 1 : 0;
	if (!error || g_cancellable_is_cancelled(shift->chat.cancel))
		return;
	if (shift->failures == 1)
		report(shift, error);
	locked = g_mutex_locker_new(&telegram->lock);
	while (!g_cancellable_is_cancelled(shift->chat.cancel) &&
	       g_cond_wait_until(&telegram->changed, &telegram->lock, until))
		;
}

static void *send_notices(void *telegram)
{
	g_auto(Shift) shift = { telegram };

	while (shift_begin(&shift, true)) {
		g_autoptr(GError) error = NULL;

		if (chat_send_next(&shift.chat, &error) || error)
			telegram_wake(telegram);
		shift_end(&shift, error);
	}
	return NULL;
}

static void *poll_replies(void *telegram)
{
	g_auto(Shift) shift = { telegram };

	while (shift_begin(&shift, false)) {
		g_autoptr(GError) error = NULL;

		chat_poll(&shift.chat, &error);
		shift_end(&shift, error);
	}
	return NULL;
}

Telegram *telegram_new(const Services *services)
{
	Telegram *telegram = g_new0(Telegram, 1);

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
	g_mutex_lock(&telegram->lock);
	telegram->ending = true;
	g_cancellable_cancel(telegram->cancel);
	g_cond_broadcast(&telegram->changed);
	g_mutex_unlock(&telegram->lock);
	g_clear_pointer(&telegram->sender, g_thread_join);
	g_clear_pointer(&telegram->poller, g_thread_join);
	g_object_unref(telegram->cancel);
	config_unref(telegram->config);
	g_cond_clear(&telegram->changed);
	g_mutex_clear(&telegram->lock);
	g_free(telegram);
}
