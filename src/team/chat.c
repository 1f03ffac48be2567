#include "team/chat.h"

#include "base/lock.h"
#include "team/bot.h"
#include "team/mail.h"

static Store *store_of(const Chat *chat)
{
	return queue_store(chat->services->queue);
}

/* Message ids count within a chat, and a bot has its own count of a private one. */
static char *name_message(const Chat *chat, json_object *message)
{
	const TelegramConfig *settings = &chat->config->telegram;
	const char *token = config_secret(chat->config, settings->token_secret, NULL);

	return g_strdup_printf("telegram:%" G_GUINT64_FORMAT ":%" G_GINT64_FORMAT
			       ":%" G_GINT64_FORMAT,
			       g_ascii_strtoull(token ? token : "", NULL, 10), settings->chat_id,
			       json_get_int(message, "message_id", 0));
}

/* With no parse mode the text stays text; with no preview, Telegram fetches no link of a model's.
 */
static json_object *say(Chat *chat, const char *text, GError **error)
{
	g_autoptr(json_object) params = json_object_new_object();
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	g_autofree char *masked = mask_text(chat->config->masker, valid);

	json_set_int(params, "chat_id", chat->config->telegram.chat_id);
	json_set_string(params, "text", masked);
	json_set_bool(json_add_object(params, "link_preview_options"), "is_disabled", true);
	return bot_call(chat->config, "sendMessage", params, chat->cancel, &chat->retry_after,
			error);
}

static bool mark_sent(const Chat *chat, GStrv notice, json_object *sent, GError **error)
{
	g_autofree char *name = name_message(chat, sent);
	g_autoptr(GPtrArray) delivered = NULL;

	if (!store_run(store_of(chat), error, "UPDATE notices SET sent_as = ? WHERE id = ?", "ss",
		       name, notice[0]))
		return false;
	delivered = store_rows(store_of(chat), error,
			       "UPDATE mail SET delivered = ?1 WHERE id = ?2 AND delivered IS NULL"
			       " AND NOT EXISTS (SELECT 1 FROM notices WHERE sent_as IS NULL"
			       " AND mail = ?2) RETURNING user",
			       "ts", store_now(), notice[1]);
	mail_announce(chat->services->events, delivered);
	return delivered;
}

bool chat_send_next(Chat *chat, GError **error)
{
	LOCK_MUTEX(chat->sending);
	g_autoptr(GPtrArray) rows = store_rows(
		store_of(chat), error,
		"SELECT id, mail, text FROM notices WHERE sent_as IS NULL ORDER BY id LIMIT 1", "");
	GStrv notice = rows && rows->len ? rows->pdata[0] : NULL;
	g_autoptr(json_object) sent = notice ? say(chat, notice[2], error) : NULL;

	if (sent)
		return mark_sent(chat, notice, sent, error);
	/* One that is refused for good must not hold up the rest. */
	if (notice && error_is(*error, ERR_INVALID))
		store_run(store_of(chat), NULL, "DELETE FROM notices WHERE id = ?", "s", notice[0]);
	return false;
}

enum {
	JOB,
	MAIL,
	SENDER,
	USER
};

/* A reply to a session's message goes to that session, and finishes the message. */
static bool post_reply(const Chat *chat, json_object *message, GStrv notice, GString *out,
		       GError **error)
{
	g_autofree char *origin = name_message(chat, message);
	const Mail mail = { .user = *notice[USER] ? notice[USER] : OWNER,
			    .sender = OWNER,
			    .recipient = *notice[SENDER] ? notice[SENDER] : NULL,
			    .job = *notice[JOB] ? notice[JOB] : NULL,
			    .text = json_get_string(message, "text"),
			    .origin = origin };

	return store_run(store_of(chat), error,
			 "UPDATE mail SET done = ? WHERE id = ? AND done IS NULL", "ts",
			 store_now(), notice[MAIL]) &&
	       mail_post(chat->services->queue, chat->config, NULL, &mail, out, error);
}

static GPtrArray *find_notices(const Chat *chat, const char *name, GError **error)
{
	return store_rows(
		store_of(chat), error,
		"SELECT notices.job, mail, nullif(sender, '" OWNER
		"') AS session, user FROM notices LEFT JOIN mail"
		" ON mail.id = mail WHERE sent_as = ? AND coalesce(notices.job, session) NOTNULL",
		"s", name);
}

/* The owner may reply to a notice before Telegram has told us its id. */
static GPtrArray *find_answered(const Chat *chat, json_object *message, GError **error)
{
	g_autofree char *name =
		name_message(chat, json_get(message, "reply_to_message", json_type_object));
	g_autoptr(GPtrArray) notices = find_notices(chat, name, error);

	if (!notices || notices->len > 0)
		return g_steal_pointer(&notices);
	LOCK_MUTEX(chat->sending);
	return find_notices(chat, name, error);
}

/* `answer` gets what the owner should hear back. Fails only when the reply should come again. */
static bool take_message(const Chat *chat, json_object *message, GString *answer, GError **error)
{
	g_autoptr(GPtrArray) notices = find_answered(chat, message, error);
	g_autoptr(GError) refusal = NULL;

	if (!notices)
		return false;
	if (notices->len == 0 || text_is_blank(json_get_string(message, "text"))) {
		g_string_assign(answer, "Nothing was passed on. Reply with text to the news of a "
					"job, or to a session's message.");
		return true;
	}
	if (post_reply(chat, message, notices->pdata[0], answer, &refusal)) {
		/* A receipt of one line has nothing to explain. */
		if (!strchr(answer->str, '\n'))
			g_string_truncate(answer, 0);
		return true;
	}
	g_string_printf(answer, "Not passed on: %s", refusal->message);
	return !error_is(refusal, ERR_IO) || error_set(error, ERR_IO, "%s", refusal->message);
}

static bool take_update(Chat *chat, json_object *update, GError **error)
{
	json_object *message = json_get(update, "message", json_type_object);
	gint64 from = json_get_int(json_get(message, "chat", json_type_object), "id", 0);
	g_autoptr(GString) answer = g_string_new(NULL);

	if (from == chat->config->telegram.chat_id && !take_message(chat, message, answer, error))
		return false;
	if (answer->len > 0)
		json_object_put(say(chat, answer->str, NULL));
	chat->offset = MIN(json_get_int(update, "update_id", 0), G_MAXINT64 - 1) + 1;
	return true;
}

bool chat_poll(Chat *chat, GError **error)
{
	g_autoptr(json_object) params = json_object_new_object();
	g_autoptr(json_object) updates = NULL;
	gint64 began = g_get_monotonic_time();

	if (chat->offset)
		json_set_int(params, "offset", chat->offset);
	json_set_int(params, "timeout", chat->config->telegram.poll_seconds);
	json_set_strings(params, "allowed_updates", STRINGS("message"));
	updates = bot_call(chat->config, "getUpdates", params, chat->cancel, &chat->retry_after,
			   error);
	if (!updates)
		return false;
	for (gsize i = 0; i < json_length(updates); i++) {
		if (!take_update(chat, json_object_array_get_idx(updates, i), error))
			return false;
	}
	if (json_length(updates) > 0)
		return true;
	/* After a quiet week Telegram's ids start anywhere, so an old offset could hide them. */
	chat->offset = 0;
	/* A server that holds no poll must not make us spin. */
	if (g_get_monotonic_time() - began < G_TIME_SPAN_SECOND / 10)
		g_usleep(G_TIME_SPAN_SECOND / 10);
	return true;
}
