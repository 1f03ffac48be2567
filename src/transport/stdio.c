#include "transport/stdio.h"

#include <errno.h>
#include <glib-unix.h>

#include "base/log.h"
#include "dispatch/dispatch.h"
#include "dispatch/notices.h"

/* All that a client would miss if its gateway were replaced. */
typedef struct {
	char *client;
	int abilities;
	GStrv waiting; /* requests */
	GStrv wishes;  /* from notices_save() */
	char *unread, *unsent;
} Journal;

/* clang-format off */
static const Record journal_record = RECORD(Journal,
	FIELD(Journal, client, STRING),
	FIELD(Journal, abilities, INT),
	FIELD(Journal, waiting, STRINGS),
	FIELD(Journal, wishes, STRINGS),
	FIELD(Journal, unread, STRING),
	FIELD(Journal, unsent, STRING));
/* clang-format on */

typedef struct {
	Gateway *gateway;
	StdioFds fds;
	Session session;
	Endpoint *endpoint;
	Lines input;
	GString *output;
	gsize written; /* of `output` */
	GStrv waiting; /* as the journal has it */
	bool gone;
} Stdio;

static void write_journal(const Stdio *stdio, const char *unread, const char *unsent)
{
	const Session *session = &stdio->session;
	g_auto(GStrv) wishes = notices_save(session);
	const Journal journal = { session->client, session->abilities, stdio->waiting,
				  wishes,	   (char *)unread,     (char *)unsent };
	g_autofree char *text = record_print(&journal_record, &journal);

	/* The NUL ends the entry, so that one write replaces a longer one. */
	if (stdio->fds.journal >= 0 && pwrite(stdio->fds.journal, text, strlen(text) + 1, 0) < 0)
		log_line("cannot write a client's journal: %s", g_strerror(errno));
}

static void update_journal(Stdio *stdio)
{
	g_auto(GStrv) old = g_steal_pointer(&stdio->waiting);
	bool same;

	stdio->waiting = channel_requests(stdio->session.channel);
	same = old && stdio->waiting ? g_strv_equal((Strings)old, (Strings)stdio->waiting)
				     : old == stdio->waiting;
	if (!same || stdio->session.resubscribed)
		write_journal(stdio, NULL, NULL);
	stdio->session.resubscribed = false;
}

static void end_line(GString *output)
{
	if (output->len && output->str[output->len - 1] != '\n')
		g_string_append_c(output, '\n');
}

static void resume_from_journal(Stdio *stdio)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", stdio->fds.journal);
	g_autofree char *text = NULL;
	Journal journal = { 0 };

	if (g_file_get_contents(path, &text, NULL, NULL))
		record_parse(&journal_record, text, &journal, NULL);
	stdio->session.client = g_strdup(journal.client);
	stdio->session.abilities = journal.abilities;
	stdio->output = g_string_new(journal.unsent);
	lines_init(&stdio->input, journal.unread);
	notices_restore(&stdio->session, (Strings)journal.wishes);
	/* Forgotten first: a request that kills gateways must not kill them for ever. */
	write_journal(stdio, NULL, NULL);
	strv_foreach(request, journal.waiting) {
		dispatch_again(&stdio->session, *request, stdio->output);
		end_line(stdio->output);
	}
	record_clear(&journal_record, &journal);
}

/* Follows the configuration. A client whose endpoint was removed is sent away. */
static void refresh_endpoint(Stdio *stdio)
{
	g_autoptr(GError) error = NULL;
	Endpoint *renewed = gateway_renew(stdio->gateway, stdio->endpoint, &error);

	if (!renewed) {
		log_line("ending a connection: %s", error->message);
		stdio->gone = true;
		return;
	}
	endpoint_unref(stdio->endpoint);
	stdio->session.endpoint = stdio->endpoint = renewed;
}

/* Returns whether there was a line. */
static bool answer_line(Stdio *stdio)
{
	const char *line;
	gsize length;
	LineStatus status = lines_take(&stdio->input, stdio->endpoint->config->limits.request_bytes,
				       &line, &length);

	if (status == LINE_NONE)
		return false;
	refresh_endpoint(stdio);
	if (stdio->gone)
		return false;
	stdio->session.linger = *lines_unread(&stdio->input) ? 0 : SHARED_LINGER;
	if (status == LINE_TAKEN)
		dispatch(&stdio->session, line, length, stdio->output);
	else
		dispatch_refuse_size(stdio->endpoint->config, stdio->output);
	end_line(stdio->output);
	return true;
}

static void collect_messages(Stdio *stdio)
{
	char *message;

	while ((message = channel_next(stdio->session.channel))) {
		end_line(g_string_append(stdio->output, message));
		g_free(message);
	}
}

/* Writes as much as the client takes. Returns whether that was all. */
static bool flush(Stdio *stdio)
{
	GString *output = stdio->output;

	while (stdio->written < output->len) {
		gssize count = write(stdio->fds.output, output->str + stdio->written,
				     output->len - stdio->written);

		if (count < 0) {
			stdio->gone |= errno != EAGAIN && errno != EINTR;
			return false;
		}
		stdio->written += count;
	}
	g_string_truncate(output, stdio->written = 0);
	return true;
}

static void await_news(Stdio *stdio, bool wants_input)
{
	struct pollfd entries[4] = {
		{ .fd = wants_input ? stdio->fds.input : -1, .events = POLLIN },
		{ .fd = stdio->fds.output, .events = stdio->output->len ? POLLOUT : 0 },
		{ .fd = stdio->fds.socket },
	};
	int timeout = channel_prepare_poll(stdio->session.channel, &entries[3]);

	poll(entries, G_N_ELEMENTS(entries), timeout);
	if (entries[0].revents)
		lines_read(&stdio->input, stdio->fds.input);
	stdio->gone |= ((entries[1].revents | entries[2].revents) & (POLLERR | POLLHUP)) != 0;
}

/*
 * Returns whether the client left. No request is taken while responses lie unread. When the gateway
 * stops, what has not been read goes to the next one; a client without a journal is heard out.
 */
static bool converse(Stdio *stdio)
{
	Channel *channel = stdio->session.channel;
	bool finished = false; /* the input has ended, and every line is taken */

	while (!stdio->gone) {
		bool stopping, flushed, listening;

		collect_messages(stdio);
		stopping = channels_are_closed(stdio->session.channels);
		update_journal(stdio);
		flushed = flush(stdio);
		listening = flushed && !finished && !(stopping && stdio->fds.journal >= 0);
		if (!listening && (stopping || flushed) && channel_is_idle(channel))
			return finished && flushed;
		if (listening && answer_line(stdio))
			continue;
		if (listening && stdio->input.ended) {
			finished = true;
			channel_close(channel);
		} else if (!stdio->gone) {
			await_news(stdio, listening);
		}
	}
	return true;
}

bool stdio_serve(Gateway *gateway, Channels *channels, const Hello *hello, const Endpoint *endpoint,
		 const StdioFds *fds)
{
	g_autofree char *id = text_random(SESSION_ID_LENGTH);
	Stdio stdio = {
		.gateway = gateway,
		.fds = *fds,
		.endpoint = endpoint_ref(endpoint),
		.session = { .channels = channels,
			     .endpoint = endpoint,
			     .id = id,
			     .wait_seconds = hello->wait_seconds },
	};
	g_autofree char *scope = session_scope(&stdio.session);
	bool left;

	/* A client that stops reading must not block us. A terminal's mode is its shell's too. */
	if (!isatty(fds->output))
		g_unix_set_fd_nonblocking(fds->output, TRUE, NULL);
	session_channel(&stdio.session);
	resume_from_journal(&stdio);
	left = converse(&stdio);
	write_journal(&stdio, lines_unread(&stdio.input), stdio.output->str + stdio.written);
	notices_detach(notices_of(&stdio.session), stdio.session.channel);
	channel_end(stdio.session.channel);
	notices_forget(notices_of(&stdio.session), scope);
	endpoint_unref(stdio.endpoint);
	g_string_free(stdio.output, TRUE);
	g_strfreev(stdio.waiting);
	g_free(stdio.session.client);
	lines_clear(&stdio.input);
	return left;
}
