#include "server/session.h"

#define NAME_BYTES 64

static char *tidy_name(const char *name)
{
	char *tidy = name ? g_ascii_strdown(name, MIN(strlen(name), NAME_BYTES)) : NULL;

	return tidy ? g_strcanon(tidy, G_CSET_a_2_z G_CSET_DIGITS "-_./*?", '-') : NULL;
}

void session_learn_client(Session *session, json_object *info)
{
	g_free(session->client);
	session->client = tidy_name(json_get_string(info, "name"));
	session->initialized = true;
}

char *session_make_ticket(const char *id, const char *client)
{
	return g_strconcat(id, client ? "." : NULL, client, NULL);
}

char *session_client_of_ticket(const char *ticket)
{
	const char *dot = ticket ? strchr(ticket, '.') : NULL;

	return dot ? tidy_name(dot + 1) : NULL;
}

/* The last match wins, since the user's patterns follow the built-in ones. */
static const ClientConfig *find_client(const Config *config, const char *name)
{
	g_autofree char *tidy = tidy_name(name);

	for (guint i = config->clients->len; tidy && i-- > 0;) {
		const ClientConfig *client = config->clients->pdata[i];
		g_autofree char *pattern = tidy_name(client->name);

		if (strv_matches(STRINGS(pattern), tidy))
			return client;
	}
	return NULL;
}

int session_patience(const Session *session, const Request *request, bool with_progress)
{
	json_object *info =
		json_get(request->message.meta, MCP_PREFIX "clientInfo", json_type_object);
	const char *names[] = { json_get_string(info, "name"), session->client, session->agent };
	const Config *config = session->endpoint->config;

	if (session->wait_seconds != WAIT_UNSTATED)
		return session->wait_seconds;
	for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
		const ClientConfig *client = find_client(config, names[i]);

		if (client)
			return with_progress && client->progress_wait_seconds
				       ? client->progress_wait_seconds
				       : client->wait_seconds;
	}
	return config->limits.wait_seconds;
}

void request_begin_result(const Request *request, const char *type, GString *out)
{
	rpc_begin_result(out, request->message.id);
	if (!request->stateless)
		return;
	g_string_append(out, "\"resultType\":\"");
	g_string_append(out, type);
	g_string_append(out, "\",\"_meta\":{\"" MCP_PREFIX "serverInfo\":" SERVER_INFO "},");
}

void request_append_content(const GString *text, bool is_error, GString *out)
{
	g_string_append(out, "\"content\":[{\"type\":\"text\",\"text\":");
	json_quote(out, text->str, text->len);
	g_string_append(out, is_error ? "}],\"isError\":true" : "}],\"isError\":false");
}
