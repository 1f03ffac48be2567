#include "dispatch/session.h"

#define NAME_BYTES 64

static char *tidy_name(const char *name)
{
	char *tidy = name ? g_ascii_strdown(name, MIN(strlen(name), NAME_BYTES)) : NULL;

	return tidy ? g_strcanon(tidy, G_CSET_a_2_z G_CSET_DIGITS "-_./*?", '-') : NULL;
}

static char *name_in(Raw info)
{
	g_autofree char *name = raw_string(raw_get(info, "name"));

	return tidy_name(name);
}

void session_learn_client(Session *session, Raw params)
{
	text_take(&session->client, name_in(raw_get(params, "clientInfo")));
	session->abilities = abilities_read(raw_get(params, "capabilities"));
	session->initialized = true;
}

char *session_make_ticket(const char *id, const char *client, Abilities abilities)
{
	g_autofree char *marks = abilities ? g_strdup_printf("-%x", abilities) : g_strdup("");

	return g_strconcat(id, marks, client ? "." : NULL, client, NULL);
}

char *session_read_ticket(const char *ticket, Abilities *abilities)
{
	const char *marks = ticket ? ticket + strcspn(ticket, "-.") : "";
	const char *dot = strchr(marks, '.');

	*abilities = *marks == '-' ? g_ascii_strtoull(marks + 1, NULL, 16) & ABLE_ALL : 0;
	return dot ? tidy_name(dot + 1) : NULL;
}

char *session_scope(const Session *session)
{
	const char *user = session->endpoint->caller->user;

	return session->id ? g_strconcat(user, "\n", session->id, NULL) : NULL;
}

Channel *session_channel(Session *session)
{
	g_autofree char *scope = session->channel ? NULL : session_scope(session);

	if (!session->channel)
		session->channel = channel_open(session->channels, scope);
	return session->channel;
}

static char *name_in_request(const Request *request)
{
	return name_in(raw_get(request->message.meta, MCP_PREFIX "clientInfo"));
}

char *session_name_client(const Session *session, const Request *request)
{
	char *name = name_in_request(request);

	return name ? name : tidy_name(session->client ? session->client : session->agent);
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
	g_autofree char *stated = name_in_request(request);
	const char *names[] = { stated, session->client, session->agent };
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

RpcCode request_acknowledge(const Request *request, GString *out)
{
	request_begin_result(request, "complete", out);
	rpc_end_result(out);
	return RPC_OK;
}

RpcCode request_refuse_resource(const Request *request, const char *uri, GString *out)
{
	g_autofree char *shown = text_excerpt(uri ? uri : "", 500);
	g_autoptr(GString) data = g_string_new("{\"uri\":");

	json_quote(data, shown, -1);
	return rpc_error(out, request->message.id,
			 request->stateless || !uri ? RPC_INVALID_PARAMS : RPC_UNKNOWN_RESOURCE,
			 g_string_append_c(data, '}')->str,
			 "unknown resource '%s'; choose from resources/list", shown);
}

void request_append_content(const GString *text, bool is_error, GString *out)
{
	g_string_append(out, "\"content\":[{\"type\":\"text\",\"text\":");
	json_quote(out, text->str, text->len);
	g_string_append(out, is_error ? "}],\"isError\":true" : "}],\"isError\":false");
}
