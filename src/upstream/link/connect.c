#include "upstream/link/connect.h"

#include <sys/stat.h>

#include "base/error.h"
#include "config/disk/logins.h"
#include "mcp/revision.h"
#include "upstream/link/http.h"
#include "upstream/link/stdio.h"

/* Some older servers never answer what they do not know. Slow ones get both questions. */
#define DISCOVERY_SECONDS 1.0

/* ---- Settings ---- */

static char *spell_pair(const char *name, const char *value, bool is_header)
{
	bool bare_token = g_ascii_strcasecmp(name, "Authorization") == 0 && !strchr(value, ' ');

	return g_strconcat(name, !is_header ? "=" : bare_token ? ": Bearer " : ": ", value, NULL);
}

/* Adds the headers or variables of `object`; with `config`, its values name secrets. */
static bool add_pairs(GStrv *list, const char *object, const Config *config, bool are_headers,
		      GError **error)
{
	raw_foreach(member, raw_of(object)) {
		g_autofree char *name = raw_string(member.key), *given = raw_string(member.value);
		const char *value = config ? config_secret(config, given, error) : given;
		g_autofree char *pair = value ? spell_pair(name, value, are_headers) : NULL;

		if (!value)
			return false;
		if (are_headers)
			strv_add(list, pair);
		else
			*list = g_environ_setenv(*list, name, value, TRUE);
	}
	return true;
}

static bool add_settings(GStrv *list, const Config *config, const UpstreamConfig *settings,
			 GError **error)
{
	bool remote = settings->url;

	return add_pairs(list, remote ? settings->plain_headers : settings->plain_env, NULL, remote,
			 error) &&
	       add_pairs(list, remote ? settings->headers : settings->env, config, remote, error);
}

/* Another account may have other tools. A refresh changes nothing. */
static void append_login(GString *text, const Config *config, const UpstreamConfig *settings)
{
	g_autofree char *path = logins_locate(config->path, settings->name);
	g_auto(Login) login = { 0 };

	if (logins_read(path, &login, NULL))
		g_string_append_printf(text, "\n%s", login.id);
}

char *connect_fingerprint(const Config *config, const UpstreamConfig *settings)
{
	g_autofree char *printed = record_print(&upstream_record, settings);
	g_autoptr(GString) text = g_string_new(printed);
	g_auto(Program) program = { 0 };
	g_auto(GStrv) pairs = NULL;
	struct stat status;

	add_settings(&pairs, config, settings, NULL);
	strv_foreach(pair, pairs)
		g_string_append_printf(text, "\n%s", *pair);
	append_login(text, config, settings);
	if (settings->url)
		g_string_append(text, config->local_only ? "local only" : "");
	else if (!program_resolve(config, NULL, (Strings)settings->command, &program, NULL))
		g_string_append(text, "refused");
	strv_foreach(file, program.files) {
		if (stat(*file, &status) == 0)
			g_string_append_printf(text, "\n%s %jd.%ld %jd", *file,
					       (intmax_t)status.st_mtim.tv_sec,
					       status.st_mtim.tv_nsec, (intmax_t)status.st_size);
	}
	return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, text->len);
}

/* ---- The greeting ---- */

static bool lists_stateless(Raw versions)
{
	raw_foreach(version, versions) {
		if (raw_says(version.value, MCP_STATELESS))
			return true;
	}
	return false;
}

static bool agree(Link *link, const char *version, Raw result)
{
	link->capabilities = raw_copy(raw_get(result, "capabilities"));
	g_atomic_pointer_set(&link->version, version);
	return true;
}

static bool accept_discovery(Link *link, const Incoming *incoming)
{
	Raw result = incoming ? incoming_result(incoming, NULL) : (Raw){ 0 };

	return lists_stateless(raw_get(result, "supportedVersions")) &&
	       agree(link, MCP_STATELESS, result);
}

/* A server that names our version in its refusal is asked once more. */
static bool invites_retry(const Incoming *incoming)
{
	return incoming && incoming->kind == NEWS_ERROR &&
	       lists_stateless(raw_get(raw_get(incoming_json(incoming), "data"), "supported"));
}

static bool accept_handshake(Link *link, Raw result, GError **error)
{
	g_autofree char *named = raw_string(raw_get(result, "protocolVersion"));
	g_autoptr(GString) notice = g_string_new(NULL);
	const char *version = g_intern_string(revision_negotiate(named));

	if (g_strcmp0(named, version) != 0)
		return error_set(error, ERR_UNAVAILABLE,
				 "it speaks the unknown protocol version '%s'; update one side",
				 named ? named : "");
	agree(link, version, result);
	rpc_request(notice, NULL, "notifications/initialized", "{}");
	link->transport->post(link, notice->str, true);
	if (link->transport->listen)
		link->transport->listen(link);
	/* One session serves all clients, so we take every message and sift them for each. */
	if (raw_get(raw_of(link->capabilities), "logging").text)
		incoming_free(link_ask(link, "logging/setLevel", "\"level\":\"debug\"", 2));
	return true;
}

/* No roots are declared: a server would swap its folders for one client's, for all of them. */
static bool shake_hands(Link *link, int *status, GError **error)
{
	int seconds = link->owner.settings->start_seconds;
	g_autofree char *params = g_strdup_printf(
		"\"protocolVersion\":\"%s\",\"clientInfo\":%s,\"capabilities\":{\"sampling\":{},"
		"\"elicitation\":{\"form\":{},\"url\":{}}}",
		revision_negotiate(NULL), CLIENT_INFO);
	g_autoptr(Outgoing) outgoing = outgoing_open_own(link, "initialize", params);
	g_autoptr(Incoming) incoming = outgoing_await(outgoing, seconds);
	Raw result = incoming ? incoming_result(incoming, error) : (Raw){ 0 };

	*status = outgoing->status;
	if (!incoming)
		return error_set(
			error, ERR_LIMIT,
			"it did not answer within %d s; check that it is an MCP server, or "
			"raise its 'start_seconds'",
			seconds);
	return result.text && accept_handshake(link, result, error);
}

/* `status` gets the HTTP status of a handshake that failed. */
static bool greet(Link *link, bool discover, int *status, GError **error)
{
	const UpstreamConfig *settings = link->owner.settings;
	bool insists = g_str_equal(settings->protocol, "stateless");
	g_autoptr(Outgoing) probe =
		discover ? outgoing_open_own(link, "server/discover", NULL) : NULL;
	g_autoptr(Incoming) found = NULL;
	g_autoptr(GError) problem = NULL;

	if (probe)
		found = outgoing_await(probe,
				       insists ? settings->start_seconds : DISCOVERY_SECONDS);
	if (invites_retry(found)) {
		incoming_free(found);
		found = link_ask(link, "server/discover", NULL, settings->start_seconds);
	}
	if (accept_discovery(link, found))
		return true;
	if (found && found->error && (insists || (settings->url && !probe->status)))
		return incoming_result(found, error).text;
	if (insists)
		return agree(link, MCP_STATELESS, (Raw){ 0 });
	if (shake_hands(link, status, &problem))
		return true;
	if (probe && !found)
		found = outgoing_await(probe, *status ? settings->start_seconds : 0);
	if (accept_discovery(link, found))
		return true;
	/* A stateless server that wants a log-in may find fault with the handshake first. */
	if (found && found->error && (probe->status == 401 || probe->status == 403)) {
		*status = probe->status;
		return incoming_result(found, error).text;
	}
	g_propagate_error(error, g_steal_pointer(&problem));
	return false;
}

/* Returns the link after a good greeting, and else closes it. */
static Link *try_link(Link *link, const ConnectOptions *options, bool discover, int *status,
		      GError **error)
{
	g_autoptr(GError) problem = NULL;

	if (!link)
		return NULL;
	options->trying(link->owner.data, link);
	if (greet(link, discover, status, &problem))
		return link;
	g_propagate_error(error, link_explain(link, problem));
	options->trying(link->owner.data, NULL);
	link_close(link);
	return NULL;
}

static bool wants_discovery(const LinkOwner *owner)
{
	return !g_str_equal(owner->settings->protocol, "handshake");
}

static Link *connect_stdio(const LinkOwner *owner, ConnectOptions *options, GError **error)
{
	const UpstreamConfig *settings = owner->settings;
	bool discover = wants_discovery(owner) && !options->skips_discovery;
	g_auto(Program) program = { 0 };
	g_autoptr(GError) problem = NULL;
	int status = 0;
	Link *link;

	if (!program_resolve(options->config, options->roots, (Strings)settings->command, &program,
			     error) ||
	    !add_settings(&program.env, options->config, settings, error))
		return NULL;
	link = try_link(stdio_start(owner, &program, &problem), options, discover, &status,
			&problem);
	/* Some SDKs exit when the first message is not `initialize`. */
	if (discover && error_is(problem, ERR_UNAVAILABLE) &&
	    g_str_equal(settings->protocol, "auto") && !g_cancellable_is_cancelled(owner->stop)) {
		link = try_link(stdio_start(owner, &program, NULL), options, false, &status, NULL);
		options->skips_discovery = link;
	}
	if (!link)
		g_propagate_error(error, g_steal_pointer(&problem));
	return link;
}

static Link *connect_http(const LinkOwner *owner, const ConnectOptions *options, GError **error)
{
	const char *transport = owner->settings->transport;
	g_autoptr(GError) problem = NULL;
	g_autoptr(GError) second = NULL;
	g_auto(GStrv) headers = NULL;
	RemoteSetup setup = { options->config, NULL, options->public_only,
			      g_str_equal(transport, "sse") };
	int status = 0;
	Link *link;

	if (!add_settings(&headers, options->config, owner->settings, error))
		return NULL;
	setup.headers = (Strings)headers;
	link = try_link(http_link_open(owner, &setup, &problem), options, wants_discovery(owner),
			&status, &problem);
	if (!link && g_str_equal(transport, "auto") &&
	    (status == 400 || status == 404 || status == 405)) {
		setup.legacy = true;
		link = try_link(http_link_open(owner, &setup, &second), options,
				wants_discovery(owner), &status, &second);
	}
	if (!link && second)
		error_set(error, second->code, "%s. As legacy SSE: %s", problem->message,
			  second->message);
	else if (!link)
		g_propagate_error(error, g_steal_pointer(&problem));
	return link;
}

Link *connect_upstream(const LinkOwner *owner, ConnectOptions *options, GError **error)
{
	return owner->settings->url ? connect_http(owner, options, error)
				    : connect_stdio(owner, options, error);
}
