#include "config/checks.h"

#include "base/error.h"
#include "config/disk/secrets.h"
#include "json/jsonc.h"

static bool blame_entry(const Config *config, const char *map, const char *name, const char *member,
			GError **error)
{
	g_autofree char *key = g_strjoin(".", map, name, member, NULL);

	g_prefix_error(error, "in '%s': ", key);
	return layer_blame(config->layer, key, error);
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
} NameCheck;

static bool check_secret_names(void *data, const char *key, const Field *field, const void *member)
{
	const NameCheck *check = data;
	g_auto(GStrv) names = schema_secret_names(field, member);

	strv_foreach(name, names) {
		if (secrets_check_name(*name, NULL))
			continue;
		error_set(check->error, ERR_INVALID,
			  "'%s' takes the name of a secret, such as API_KEY, not its value; store "
			  "that with 'geselle secret set API_KEY'",
			  key);
		return layer_blame(check->config->layer, key, check->error);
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

static bool check_root(const Config *config, const GPtrArray *loaded, GError **error)
{
	const Config *central = *loaded->pdata;
	bool named = false;

	for (guint i = 1; i < loaded->len; i++) {
		const Config *other = loaded->pdata[i];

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

static bool check_project(const Config *config, const GPtrArray *loaded, GError **error)
{
	const Config *central = *loaded->pdata;
	g_autoptr(json_object) own = layer_parse(config->layer, NULL);
	g_autofree char *key = find_central_key(&config_record, own);

	if (key) {
		error_set(error, ERR_INVALID, "'%s' holds for all projects; move it to %s", key,
			  config->path);
		return layer_blame(config->layer, key, error);
	}
	if (central->local_only && !config->local_only) {
		error_set(error, ERR_INVALID,
			  "'local_only' is set for all projects; to lift it, change %s",
			  config->path);
		return layer_blame(config->layer, "local_only", error);
	}
	return check_root(config, loaded, error) ||
	       layer_blame(config->layer, config->root ? "root" : "local_only", error);
}

static bool check_central(const Config *config, GError **error)
{
	if (config->root) {
		error_set(error, ERR_INVALID,
			  "'root' belongs in projects/NAME.json; did you mean 'roots'?");
		return layer_blame(config->layer, "root", error);
	}
	for (guint i = 0; i < config->endpoints->len; i++) {
		const EndpointConfig *endpoint = config->endpoints->pdata[i];

		if (!layers_find(config->layers, endpoint->project, error))
			return blame_entry(config, "endpoints", endpoint->name, "project", error);
	}
	for (guint i = 0; i < config->listeners->len; i++) {
		const ListenerConfig *listener = config->listeners->pdata[i];

		if (!check_name(config->endpoints, "endpoint", listener->endpoint, error))
			return blame_entry(config, "listeners", listener->name, "endpoint", error);
	}
	return true;
}

bool checks_pass_anew(const Config *config, const GPtrArray *loaded, GError **error)
{
	if (!jsonc_check_twins(config->layer->text, error))
		return layer_blame(config->layer, NULL, error);
	return record_walk(&config_record, config, "", check_secret_names,
			   &(NameCheck){ config, error }) &&
	       (config->project ? check_project(config, loaded, error)
				: check_central(config, error));
}
