/* A message is shown again and again until it is done, so that a dropped reply loses none. */
#include <stdlib.h>

#include "jobs/record/table.h"
#include "team/inside.h"

#define SENT_SHOWN 5
#define STATE "iif(done, 'done', iif(delivered, 'delivered', 'received'))"

static bool speak_as(const Call *call, const char *session, GError **error)
{
	if (!g_str_equal(session, OWNER))
		return team_use_session(call, session, error);
	return team_is_owner(call) || error_set(error, ERR_DENIED,
						"only the owner in person is '" OWNER
						"'; open a session with session_open");
}

static bool check_text(const Config *config, const char *text, GError **error)
{
	if (text_is_blank(text))
		return error_set(error, ERR_INVALID, "'text' is empty; say what the message is");
	return strlen(text) <= (gsize)config->team.message_bytes ||
	       error_set(error, ERR_LIMIT,
			 "the message is longer than %d bytes; shorten it, or name a file that "
			 "holds the rest",
			 config->team.message_bytes);
}

/* Sets the recipient, or for a job leaves it NULL. `user` keeps what `message` then points to. */
static bool address(const Call *call, const char *to, Mail *mail, char **user, GError **error)
{
	Store *store = call->services->team->store;
	bool is_job = table_has(store, to);

	*user = is_job ? NULL
		       : store_value(store,
				     "SELECT user FROM sessions WHERE id = ? AND user = "
				     "coalesce(?, user)",
				     "ss", to, team_viewer(call));
	if (*user || g_str_equal(to, OWNER)) {
		mail->recipient = to;
		mail->user = *user ? *user : mail->user;
		return true;
	}
	if (!is_job)
		return error_advise(error, ERR_NOT_FOUND,
				    ADVICE("choose_recipient",
					   "session_list and job_result list them, and '" OWNER
					   "' is the owner"),
				    "there is no session or job '%.*s'",
				    (int)text_fit(to, strlen(to), 60), to);
	if (mail->job && !g_str_equal(mail->job, to))
		return error_set(error, ERR_INVALID,
				 "a message to job %s cannot refer to another; leave 'job_id' out",
				 to);
	mail->job = to;
	return true;
}

bool team_send(const Call *call, const char *session, const char *to, const char *text,
	       const char *job, GString *out, GError **error)
{
	Team *team = call->services->team;
	g_autofree char *user = NULL;
	Mail mail = { .user = call->caller->user,
		      .sender = session,
		      .text = text,
		      .job = text_is_blank(job) ? NULL : job,
		      .local_only = team_is_local_only(team->store, session) };

	if (!speak_as(call, session, error) || !check_text(call->config, text, error) ||
	    !address(call, to, &mail, &user, error))
		return false;
	return mail_post(call->services->queue, call->config, call->caller, &mail, out, error);
}

static GPtrArray *await_open(const Call *call, const char *session, int seconds, GError **error)
{
	Team *team = call->services->team;
	gint64 deadline = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;

	for (;;) {
		guint64 news = team_count_news(team);
		g_autoptr(GPtrArray) rows =
			store_rows(team->store, error,
				   "SELECT id, sender, job, text, received, delivered FROM mail"
				   " WHERE recipient = ? AND done IS NULL ORDER BY id LIMIT 1000",
				   "s", session);

		if (!rows || rows->len > 0 || !team_await_news(team, news, deadline, call->cancel))
			return g_steal_pointer(&rows);
	}
}

enum {
	ID,
	SENDER,
	JOB,
	TEXT,
	RECEIVED,
	DELIVERED
};

/* The text is indented, so that it cannot pose as another message. */
static char *describe(GStrv row)
{
	g_autofree char *age = mail_age(strtoll(row[RECEIVED], NULL, 10));
	g_autoptr(GString) text = g_string_new(row[TEXT]);

	g_string_replace(text, "\n", "\n  ", 0);
	return g_strdup_printf("message %s: delivered%s, from %s%s%s, %s ago\n  %s\n", row[ID],
			       *row[DELIVERED] ? " before" : "", row[SENDER],
			       *row[JOB] ? " on job " : "", row[JOB], age, text->str);
}

/* As many as fit, and at least one. */
static bool deliver(const Call *call, const char *session, const GPtrArray *rows, GString *out,
		    GError **error)
{
	g_autoptr(GPtrArray) delivered = NULL;
	bool fresh = false;
	guint shown = 0;

	for (; shown < rows->len; shown++) {
		GStrv row = rows->pdata[shown];
		g_autofree char *text = describe(row);

		if (shown > 0 && out->len + strlen(text) > call->output_limit)
			break;
		g_string_append(out, text);
		fresh |= !*row[DELIVERED];
	}
	if (shown < rows->len)
		g_string_append_printf(out, "%u more will follow these. ", rows->len - shown);
	g_string_append(out, "Each is shown until message_done marks it.");
	if (!fresh || g_cancellable_is_cancelled(call->cancel))
		return true;
	delivered = store_rows(call->services->team->store, error,
			       "UPDATE mail SET delivered = ? WHERE recipient = ? AND"
			       " delivered IS NULL AND done IS NULL AND id <= ? RETURNING user",
			       "tss", store_now(), session, ((GStrv)rows->pdata[shown - 1])[ID]);
	mail_announce(call->services->events, delivered);
	return delivered;
}

static void append_sent(const Call *call, const char *session, GString *out)
{
	g_autofree char *sent = store_value(
		call->services->team->store,
		"SELECT group_concat(printf('%d to %s (%s)', id, recipient, " STATE "), ', ') FROM"
		" (SELECT * FROM mail WHERE sender = ? AND user = coalesce(?, user)"
		" ORDER BY id DESC LIMIT ?)",
		"ssi", session, team_viewer(call), SENT_SHOWN);

	if (!text_is_blank(sent))
		g_string_append_printf(out, "\nyou sent: %s", sent);
}

bool team_read_inbox(const Call *call, const char *session, int seconds, GString *out,
		     GError **error)
{
	g_autoptr(GPtrArray) rows =
		speak_as(call, session, error) ? await_open(call, session, seconds, error) : NULL;

	if (!rows || (rows->len > 0 && !deliver(call, session, rows, out, error)))
		return false;
	if (rows->len == 0)
		g_string_append(out, "no messages");
	append_sent(call, session, out);
	return true;
}

bool team_finish_message(const Call *call, const char *session, gint64 id, GError **error)
{
	g_autoptr(GPtrArray) rows = NULL;

	if (!speak_as(call, session, error))
		return false;
	rows = store_rows(
		call->services->team->store, error,
		"UPDATE mail SET delivered = coalesce(delivered, ?1), done = coalesce(done, ?1)"
		" WHERE id = ?2 AND recipient = ?3 RETURNING user",
		"tts", store_now(), id, session);
	if (!rows)
		return false;
	if (rows->len == 0)
		return error_set(error, ERR_NOT_FOUND,
				 "there is no message %" G_GINT64_FORMAT
				 " to '%s'; message_inbox lists the open ones",
				 id, session);
	mail_announce(call->services->events, rows);
	return true;
}

bool team_deliver_to_owner(const Call *call, json_object *ids, GError **error)
{
	g_autoptr(GPtrArray) rows = NULL;

	if (!speak_as(call, OWNER, error))
		return false;
	rows = store_rows(
		call->services->team->store, error,
		"UPDATE mail SET delivered = ? WHERE recipient = '" OWNER "' AND"
		" delivered IS NULL AND id IN (SELECT value FROM json_each(?)) RETURNING user",
		"ts", store_now(), json_text(ids));
	mail_announce(call->services->events, rows);
	return rows;
}

gint64 team_count_open(const Call *call, const char *recipient)
{
	g_autofree char *count = store_value(call->services->team->store,
					     "SELECT count(*) FROM mail WHERE recipient = ? AND"
					     " done IS NULL AND user = coalesce(?, user)",
					     "ss", recipient, team_viewer(call));

	return count ? strtoll(count, NULL, 10) : 0;
}

json_object *team_list_messages(const Call *call, const MessageFilter *filter, GError **error)
{
	return team_collect(store_rows(
		call->services->team->store, error,
		"SELECT json_object('id', id, 'from', sender, 'to', recipient, 'job', job, 'text', "
		"text,"
		" 'state', " STATE ", 'received', received, 'delivered', delivered, 'done', done)"
		" FROM mail WHERE id < ?4 AND user = coalesce(?1, user) AND"
		" coalesce(?2, sender) IN (sender, recipient) AND (?3 IS NULL OR job = ?3)"
		" AND (?6 IS NULL OR (recipient = ?6 AND done IS NULL))"
		" ORDER BY id DESC LIMIT ?5",
		"ssstis", team_viewer(call), filter->party, filter->job,
		filter->before ? filter->before : G_MAXINT64, filter->limit, filter->open_to));
}
