#include "team/mail.h"

#include <stdlib.h>

#include "jobs/attempt/amendments.h"
#include "jobs/lookup.h"
#include "jobs/record/outbox.h"

typedef struct {
	const Config *config;
	Mail mail;
	const Job *job; /* may be NULL */
	gint64 id;
} Posting;

char *mail_age(gint64 time)
{
	return text_duration((double)(store_now() - time) / 1000);
}

void mail_announce(Events *events, const GPtrArray *rows)
{
	g_auto(GStrv) told = NULL;

	for (guint i = 0; rows && i < rows->len; i++) {
		const char *user = *(GStrv)rows->pdata[i];

		if (strv_has((Strings)told, user))
			continue;
		strv_add(&told, user);
		events_publish(events, &(Event){ .kind = EVENT_MESSAGE, .user = user });
	}
}

/* An owner who reads on the phone marks nothing as done, so only the unread count there. */
static bool check_room(Store *store, const Posting *posting, const char *to, GError **error)
{
	int bound = posting->config->team.inbox_messages;
	g_autofree char *full = store_value(
		store,
		"SELECT 1 FROM mail WHERE recipient = ?1 AND user = ?2 AND done IS NULL AND"
		" (?1 != '" OWNER "' OR delivered IS NULL) LIMIT 1 OFFSET ?3",
		"ssi", to, posting->mail.user, bound - 1);

	return !full ||
	       error_set(error, ERR_LIMIT,
			 "the inbox of '%s' is full with %d open message%s; send this when it has "
			 "dealt with some",
			 to, bound, text_plural(bound));
}

static bool amend(Store *store, const Posting *posting, GError **error)
{
	const Mail *mail = &posting->mail;
	g_autofree char *text = g_strdup_printf("Message from %s: %s", mail->sender, mail->text);

	return amendments_add(store, posting->job, text, error) &&
	       store_run(
		       store, error,
		       "UPDATE mail SET amendment = (SELECT count(*) FROM amendments WHERE job = ?)"
		       " WHERE id = ?",
		       "st", mail->job, posting->id);
}

static bool tell_owner(Store *store, const Posting *posting, GError **error)
{
	const Mail *mail = &posting->mail;
	g_autofree char *text = g_strdup_printf("message from %s%s%s:\n%s", mail->sender,
						mail->job ? " on job " : "",
						mail->job ? mail->job : "", mail->text);

	return mail->local_only || !outbox_is_wanted(posting->config) ||
	       outbox_post(store, mail->job, posting->id, text, error);
}

static bool insert(Store *store, void *data, GError **error)
{
	Posting *posting = data;
	const Mail *mail = &posting->mail;
	const char *to = mail->recipient ? mail->recipient : mail->job;
	g_autoptr(GPtrArray) rows = NULL;

	if (!check_room(store, posting, to, error))
		return false;
	rows = store_rows(
		store, error,
		"INSERT OR IGNORE INTO mail (user, sender, recipient, job, text, received, origin)"
		" VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
		"sssssts", mail->user, mail->sender, to, mail->job, mail->text, store_now(),
		mail->origin);
	if (!rows || rows->len == 0)
		return rows;
	posting->id = strtoll(*(GStrv)rows->pdata[0], NULL, 10);
	if (!mail->recipient)
		return amend(store, posting, error);
	return !g_str_equal(to, OWNER) || tell_owner(store, posting, error);
}

/* A session that was forgotten may since have given its name to another user's. */
static bool has_session(Store *store, const Job *job)
{
	g_autofree char *found =
		store_value(store, "SELECT 1 FROM sessions WHERE id = ? AND user = ?", "ss",
			    job->order.session, job->caller->user);

	return found;
}

/* No model listens to an ended job, so its session gets what others send it. */
static bool address(Store *store, Posting *posting, const Job *job, GError **error)
{
	Mail *mail = &posting->mail;
	const char *session = job->order.session;

	posting->job = job;
	mail->local_only |= job->config->local_only;
	if (mail->recipient)
		return true;
	mail->user = job->caller->user;
	if (job_has_ended(job) && has_session(store, job) && !g_str_equal(session, mail->sender))
		mail->recipient = session;
	return mail->recipient || job->order.slave_type ||
	       error_set(error, ERR_INVALID,
			 "job %s is a command, with no model to read a message; write to a session",
			 job->id);
}

static void append_fate(const Posting *posting, const Mail *given, GString *out)
{
	const Job *job = posting->job;

	g_string_append_printf(out, "message %" G_GINT64_FORMAT ": received", posting->id);
	if (given->recipient || !job)
		return;
	if (posting->mail.recipient)
		g_string_append_printf(out, "\njob %s has ended, so it went to its session, %s",
				       job->id, posting->mail.recipient);
	else if (job_has_ended(job))
		g_string_append_printf(
			out, "\njob %s has ended; the model reads this if the job is continued",
			job->id);
	else if (job->paused)
		g_string_append_printf(
			out, "\njob %s is paused; the model reads this when it is resumed",
			job->id);
}

/* Only to refer to a job steers nothing, so for that it is enough to be its user. */
static Job *load(Queue *queue, const Config *config, const Caller *caller, const Mail *mail,
		 GError **error)
{
	const Call call = { .config = config, .services = queue->services, .caller = caller };
	g_autoptr(Job) job = job_load(queue->store, config, mail->job, false, error);

	if (!job || !caller || (mail->recipient && g_str_equal(caller->user, job->caller->user)))
		return g_steal_pointer(&job);
	return lookup_job(&call, mail->job, error);
}

bool mail_post(Queue *queue, const Config *config, const Caller *caller, const Mail *mail,
	       GString *out, GError **error)
{
	g_autofree char *masked = mask_text(config->masker, mail->text);
	LOCK(queue);
	g_autoptr(Job) job = mail->job ? load(queue, config, caller, mail, error) : NULL;
	Posting posting = { config, *mail };

	if (mail->job && !job)
		return false;
	posting.mail.text = masked;
	if (job && !address(queue->store, &posting, job, error))
		return false;
	if (!store_transact(queue->store, insert, &posting, error))
		return false;
	events_publish(
		queue->services->events,
		&(Event){ .kind = EVENT_MESSAGE, .subject = mail->job, .user = posting.mail.user });
	append_fate(&posting, mail, out);
	return true;
}
