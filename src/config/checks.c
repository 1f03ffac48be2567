/* What a configuration must satisfy beyond its rows. */
#include "base/error.h"
#include "config/family.h"
#include "config/schema.h"
#include "config/secrets.h"
#include "json/jsonc.h"

static bool blame_entry(const Config *config, const char *map, const char *name, const char *member,
			GError **error)
{
	g_autofree char *key = g_strjoin(".", map, name, member, NULL);

	g_prefix_error(error, "in '%s': ", key);
	return config_blame(config, key, error);
}

static bool check_name(const GPtrArray *map, const char *kind, const char *name, GError **error)
{
	g_auto(GStrv) names = record_names(map);

	return !name || record_find(map, name) ||
	       error_set_unknown(error, kind, name, (Strings)names);
}

static bool check_slave(const Config *config, const SlaveConfig *slave, GError **error)
{
	if (slave->backend && slave->backends)
		return error_set(error, ERR_INVALID,
				 "it has both 'backend' and 'backends'; set one to null");
	strv_foreach(name, slave->backends) {
		if (!check_name(config->backends, "backend", *name, error))
			return false;
	}
	return check_name(config->backends, "backend", slave->backend, error);
}

/* Returns the key at fault, or NULL. */
static const char *check_agent_keys(const Config *config, const SlaveConfig *slave, GError **error)
{
	const SlaveConfig *next =
		slave->escalate_to ? record_find(config->slaves, slave->escalate_to) : NULL;

	if (!check_name(config->agents, "agent", slave->agent, error))
		return "agent";
	if (!check_name(config->endpoints, "endpoint", slave->endpoint, error))
		return "endpoint";
	if (!check_name(config->slaves, "slave type", slave->escalate_to, error))
		return "escalate_to";
	if (slave->agent && (slave->backend || slave->backends)) {
		error_set(error, ERR_INVALID,
			  "it has both an agent and a backend; set one to null");
		return "agent";
	}
	if (slave->endpoint && !slave->agent) {
		error_set(error, ERR_INVALID, "only an agent can be a master; name one in 'agent'");
		return "endpoint";
	}
	if (next && (next == slave || next->endpoint || slave->endpoint)) {
		error_set(error, ERR_INVALID,
			  "a job goes neither to its own type, nor to or from a master; name "
			  "another slave type");
		return "escalate_to";
	}
	return NULL;
}

/* No part of an address is quoted, since it may hold a credential. */
static const char *find_url_fault(const char *url)
{
	g_autofree char *text = g_strstrip(g_strndup(url, strcspn(url, "?#")));
	g_autoptr(GUri) uri =
		g_uri_parse(text, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED, NULL);
	const char *host = uri ? g_uri_get_host(uri) : NULL;

	if (!strv_has(STRINGS("http", "https"), g_uri_peek_scheme(text) ?: ""))
		return "it begins with neither http:// nor https://";
	if (strpbrk(text, " \t\r\n"))
		return "it holds a blank";
	if (!uri || g_uri_get_port(uri) == 0)
		return "its host or port is malformed, and a port is a number from 1 to 65535";
	if (!host || !*host || (strchr(host, ':') && !strchr(text, '[')) ||
	    strpbrk(host, "\"$'*,;<>\\{|}"))
		return "it names no host";
	return NULL;
}

bool schema_vet_url(const char *text, GError **error)
{
	const char *fault = find_url_fault(text);

	return !fault || error_set(error, ERR_INVALID,
				   "this is no http address: %s; write it like "
				   "\"http://127.0.0.1:1234/v1\"",
				   fault);
}

bool schema_vet_listen(const char *text, GError **error)
{
	g_autoptr(GInetSocketAddress) address = listener_parse_address(text, error);

	return address;
}

bool checks_pass(const Config *config, GError **error)
{
	for (guint i = 0; i < config->slaves->len; i++) {
		const SlaveConfig *slave = config->slaves->pdata[i];
		const char *key = check_agent_keys(config, slave, error);

		if (key)
			return blame_entry(config, "slaves", slave->name, key, error);
		if (!check_slave(config, slave, error))
			return blame_entry(config, "slaves", slave->name,
					   slave->backends ? "backends" : "backend", error);
	}
	return check_name(config->locate.presets, "preset", config->locate.preset, error) ||
	       blame_entry(config, "locate", "preset", NULL, error);
}

typedef struct {
	const Config *config;
	GError **error;
} Inquiry;

static bool check_secret_names(void *data, const char *key, const Field *field, const void *member)
{
	const Inquiry *inquiry = data;
	g_auto(GStrv) names = schema_secret_names(field, member);

	strv_foreach(name, names) {
		if (secrets_check_name(*name, NULL))
			continue;
		error_set(inquiry->error, ERR_INVALID,
			  "'%s' takes the name of a secret, such as API_KEY, not its value; store "
			  "that with 'geselle secret set API_KEY'",
			  key);
		return config_blame(inquiry->config, key, inquiry->error);
	}
	return true;
}

/* The first key in `json` that is the central file's alone. */
static char *find_central_key(const Record *record, json_object *json)
{
	for (const Field *field = record->fields; field->name; field++) {
		json_object *member = NULL;
		g_autofree char *inner = NULL;

		if (!json_object_object_get_ex(json, field->name, &member))
			continue;
		if (field->central)
			return g_strdup(field->name);
		if (field->type == FIELD_RECORD &&
		    (inner = find_central_key(field->record, member)))
			return g_strconcat(field->name, ".", inner, NULL);
	}
	return NULL;
}

static bool check_root(const Config *config, GError **error)
{
	const GPtrArray *others = config->family->plain;
	const Config *central = *others->pdata;
	bool named = false;

	for (guint i = 1; i < others->len; i++) {
		const Config *other = others->pdata[i];

		strv_foreach(root, other == config ? NULL : other->root) {
			if (strv_has((Strings)config->root, *root))
				return error_set(error, ERR_INVALID,
						 "'%s' is also the root of project '%s'; keep one",
						 *root, other->project);
		}
	}
	for (guint i = 0; i < central->endpoints->len; i++) {
		const EndpointConfig *endpoint = central->endpoints->pdata[i];

		named |= g_strcmp0(endpoint->project, config->project) == 0;
	}
	return named || !strv_is_empty((Strings)config->root) ||
	       config->local_only == central->local_only ||
	       error_set(error, ERR_INVALID,
			 "'local_only' would guard nothing; set 'root' to the project's folder");
}

static bool check_project(const Config *config, GError **error)
{
	const Config *central = *config->family->plain->pdata;
	g_autoptr(json_object) own = layer_parse(family_layer(config), NULL);
	g_autofree char *key = find_central_key(&config_record, own);

	if (key) {
		error_set(error, ERR_INVALID, "'%s' holds for all projects; move it to %s", key,
			  config->path);
		return config_blame(config, key, error);
	}
	if (central->local_only && !config->local_only) {
		error_set(error, ERR_INVALID,
			  "'local_only' is set for all projects; to lift it, change %s",
			  config->path);
		return config_blame(config, "local_only", error);
	}
	return check_root(config, error) ||
	       config_blame(config, config->root ? "root" : "local_only", error);
}

static bool check_central(const Config *config, GError **error)
{
	if (config->root) {
		error_set(error, ERR_INVALID,
			  "'root' belongs in projects/NAME.json; did you mean 'roots'?");
		return config_blame(config, "root", error);
	}
	for (guint i = 0; i < config->endpoints->len; i++) {
		const EndpointConfig *endpoint = config->endpoints->pdata[i];

		if (!layers_find(config->family->layers, endpoint->project, error))
			return blame_entry(config, "endpoints", endpoint->name, "project", error);
	}
	for (guint i = 0; i < config->listeners->len; i++) {
		const ListenerConfig *listener = config->listeners->pdata[i];

		if (!check_name(config->endpoints, "endpoint", listener->endpoint, error))
			return blame_entry(config, "listeners", listener->name, "endpoint", error);
	}
	return true;
}

bool checks_pass_anew(const Config *config, GError **error)
{
	if (!jsonc_check_twins(family_layer(config)->text, error))
		return config_blame(config, NULL, error);
	return record_walk(&config_record, config, "", check_secret_names,
			   &(Inquiry){ config, error }) &&
	       (config->project ? check_project : check_central)(config, error);
}
