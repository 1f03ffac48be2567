/* A turn: one prompt, and all that the agent does until it answers. */
#include "runners/agent/client.h"

#define CANCEL_SECONDS 3

void acp_turn_clear(AcpTurn *turn)
{
	g_free(turn->stop_reason);
	*turn = (AcpTurn){ 0 };
}

/* `text` and `more`, which are further members, may be NULL. */
static char *print_params(const AcpClient *client, const char *text, const char *more)
{
	GString *params = g_string_new("{\"sessionId\":");

	json_quote(params, client->thread, -1);
	if (text) {
		json_quote(g_string_append(params, ",\"prompt\":[{\"type\":\"text\",\"text\":"),
			   text, -1);
		g_string_append(params, "}]");
	}
	g_string_append_printf(params, "%s}", more ?: "");
	return g_string_free(params, FALSE);
}

static void cancel(AcpClient *client)
{
	g_autofree char *params = print_params(client, NULL, NULL);

	client->is_cancelled = true;
	acp_client_notify(client, "session/cancel", params);
}

static bool is_wanted(const AcpClient *client)
{
	const AcpSetup *setup = &client->setup;

	return (!setup->may_go_on || setup->may_go_on(setup->data)) &&
	       (!setup->tend || setup->tend(setup->data));
}

/* False without an error when the agent does not heed a cancellation. */
static bool await_end(AcpClient *client, int id, GError **error)
{
	int silence = client->setup.launch.config->limits.silence_seconds;
	gint64 deadline = G_MAXINT64;

	while (!acp_client_has_reply(client, id)) {
		if (!client->is_cancelled && !is_wanted(client))
			cancel(client);
		if (client->is_cancelled)
			deadline = MIN(deadline, g_get_monotonic_time() +
							 CANCEL_SECONDS * G_TIME_SPAN_SECOND);
		if (g_get_monotonic_time() > deadline)
			return false;
		if (g_get_monotonic_time() > client->heard + silence * G_TIME_SPAN_SECOND &&
		    !client->broken)
			acp_client_fail(
				client, ACP_FAULT_OTHER, &client->broken,
				"showed no sign of work for %d s, and was stopped; if it is "
				"only slow, raise limits.silence_seconds",
				silence);
		if (!acp_client_has_reply(client, id) && !acp_client_pump(client, error))
			return false;
	}
	return true;
}

static gint64 count(Raw usage, const char *key)
{
	gint64 tokens = raw_int(raw_get(usage, key), 0);

	return CLAMP(tokens, 0, G_MAXINT);
}

static void take_result(Raw result, AcpTurn *turn)
{
	Raw usage = raw_get(result, "usage");

	turn->stop_reason = raw_string(raw_get(result, "stopReason")) ?: g_strdup("end_turn");
	turn->read = count(usage, "inputTokens") + count(usage, "cachedReadTokens") +
		     count(usage, "cachedWriteTokens");
	/* Some agents count reasoning as output, and others beside it. */
	turn->written = MAX(count(usage, "outputTokens"), count(usage, "totalTokens") - turn->read);
}

static void take_failure(AcpClient *client, GError **error)
{
	g_autofree char *masked = mask_text(client->setup.launch.config->masker, client->said->str);
	g_autofree char *why = text_excerpt(g_strstrip(masked), 300);

	acp_client_fail(client, ACP_FAULT_OTHER, error, "reports an error: %s", why);
}

bool acp_turn_take(AcpClient *client, const char *prompt, AcpTurn *turn, GError **error)
{
	g_autofree char *params = print_params(client, prompt, NULL);
	gint64 began = client->heard = g_get_monotonic_time();
	g_autofree char *result = NULL;
	g_autoptr(GError) cause = NULL;
	int id;

	g_string_truncate(client->said, 0);
	client->has_stirred = client->has_failed = client->is_cancelled = false;
	client->in_turn = true;
	id = acp_client_send(client, "session/prompt", params);
	if (await_end(client, id, &cause))
		result = acp_client_take_reply(client, id, &cause);
	else if (!cause)
		acp_client_fail(client, ACP_FAULT_DIED, &client->broken,
				"did not stop when it was told to");
	if (result && client->has_failed) {
		g_clear_pointer(&result, g_free);
		take_failure(client, &cause);
	}
	client->in_turn = false;
	client->has_stirred |= result != NULL;
	turn->was_cut = client->is_cancelled;
	turn->seconds = (double)(g_get_monotonic_time() - began) / G_USEC_PER_SEC;
	if (result || turn->was_cut)
		take_result(raw_of(result), turn);
	else
		g_propagate_error(error, g_steal_pointer(&cause));
	/* Some agents answer a cancellation with an error, and some as if they had finished. */
	if (turn->was_cut)
		text_set(&turn->stop_reason, "cancelled");
	return turn->stop_reason;
}

bool acp_turn_steer(AcpClient *client, const char *text)
{
	g_autofree char *params = print_params(
		client, text, ",\"_meta\":{\"steering\":{\"idleBehavior\":\"promptRequired\"}}");
	g_autofree char *result = acp_client_call(client, "_session/steering", params, NULL);
	Raw outcome = raw_get(raw_of(result), "outcome");

	client->can_steer = raw_is_among(outcome, STRINGS("injected", "promptRequired"));
	/* Nobody would wait for the end of such a turn. The text comes again as a prompt. */
	if (raw_says(outcome, "startedNewTurn"))
		cancel(client);
	return raw_says(outcome, "injected");
}
