/* Opening a thread, which the protocol calls a session, and choosing its settings. */
#include "runners/agent/client.h"

#include "runners/agent/kinds.h"

#define LISTED_CHOICES 20

/* A setting, and how agents had it before there were `configOptions`. */
typedef struct {
	const char *category, *noun;
	const char *outer, *list, *id, *method, *key;
} Setting;

static const Setting mode_setting = { "mode",		"mode", "modes",
				      "availableModes", "id",	"session/set_mode",
				      "modeId" };
static const Setting model_setting = { "model",		  "model",   "models",
				       "availableModels", "modelId", "session/set_model",
				       "modelId" };
static const Setting level_setting = { "thought_level", "level of reasoning" };

/* ---- Opening ---- */

static char *request_thread(AcpClient *client, const char *method, const char *id, GError **error)
{
	g_autoptr(GString) params = g_string_new("{\"cwd\":");

	json_quote(params, client->setup.launch.folder, -1);
	if (id)
		json_quote(g_string_append(params, ",\"sessionId\":"), id, -1);
	g_string_append(params, ",\"mcpServers\":[");
	if (client->endpoint)
		acp_endpoint_describe(client->endpoint, params);
	g_string_append(params, "],");
	rpc_append_member(params, "_meta", raw_of(acp_kind_of(client->setup.launch.agent)->meta));
	raw_close(params, '}');
	text_set(&client->thread, id);
	client->used = client->size = 0;
	return acp_client_call(client, method, params->str, error);
}

/* Takes `result`. */
static void take_thread(AcpClient *client, char *result)
{
	Raw settings = raw_of(result);

	text_take(&client->settings, result);
	text_take(&client->model,
		  raw_string(raw_get(raw_get(settings, "models"), "currentModelId")));
	g_clear_pointer(&client->options, g_free);
	acp_take_options(client, settings);
}

bool acp_thread_resume(AcpClient *client, const char *id, GError **error)
{
	g_autoptr(GError) cause = NULL;
	char *result = NULL;

	if (client->can_resume || client->can_load)
		result = request_thread(
			client, client->can_resume ? "session/resume" : "session/load", id, &cause);
	if (result)
		take_thread(client, result);
	else if (cause && (client->broken || client->fault != ACP_FAULT_OTHER ||
			   error_is(cause, ERR_CANCELLED)))
		g_propagate_error(error, g_steal_pointer(&cause));
	return result;
}

bool acp_thread_open(AcpClient *client, GError **error)
{
	char *result = request_thread(client, "session/new", NULL, error);

	if (!result)
		return false;
	client->thread = raw_string(raw_get(raw_of(result), "sessionId"));
	take_thread(client, result);
	return client->thread ||
	       acp_client_fail(client, ACP_FAULT_OTHER, error,
			       "opened a thread without an id; install another release of it");
}

/* ---- Settings ---- */

/* Choices may come in groups. */
static void add_values(Raw choices, const char *key, GStrv *values)
{
	raw_foreach(choice, choices) {
		g_autofree char *value = raw_string(raw_get(choice.value, key));

		if (value)
			strv_add(values, value);
		add_values(raw_get(choice.value, "options"), key, values);
	}
}

static GStrv list_values(const AcpClient *client, const Setting *setting)
{
	Raw option = acp_find_option(client, setting->category);
	GStrv values = NULL;

	if (option.text)
		add_values(raw_get(option, "options"), "value", &values);
	else if (setting->outer)
		add_values(
			raw_get(raw_get(raw_of(client->settings), setting->outer), setting->list),
			setting->id, &values);
	return values;
}

static bool send_value(AcpClient *client, const Setting *setting, const char *value, GError **error)
{
	Raw option = acp_find_option(client, setting->category);
	bool is_option = option.text;
	g_autoptr(GString) params = g_string_new("{\"sessionId\":");
	g_autofree char *result = NULL;

	if (raw_says(raw_get(option, "currentValue"), value))
		return true;
	json_quote(params, client->thread, -1);
	rpc_append_member(g_string_append_c(params, ','), "configId", raw_get(option, "id"));
	g_string_append_printf(params, "\"%s\":", is_option ? "value" : setting->key);
	json_quote(params, value, -1);
	result = acp_client_call(client, is_option ? "session/set_config_option" : setting->method,
				 g_string_append_c(params, '}')->str, error);
	if (result && !is_option && setting == &model_setting)
		text_set(&client->model, value);
	acp_take_options(client, raw_of(result));
	return result;
}

static bool refuse_value(AcpClient *client, const Setting *setting, const char *value,
			 Strings values, GError **error)
{
	g_autoptr(GString) advice = g_string_new(values ? "choose from:" : "it offers no choice");
	const char *nearest = text_nearest(value, values);

	for (int i = 0; values && values[i] && i < LISTED_CHOICES; i++)
		g_string_append_printf(advice, "%s %s", i ? "," : "", values[i]);
	return acp_client_fail(
		client, setting == &model_setting ? ACP_FAULT_MODEL : ACP_FAULT_OTHER, error,
		"has no %s '%s'; %s%s%s%s", setting->noun, value, nearest ? "did you mean '" : "",
		nearest ?: "", nearest ? "'? " : "", advice->str);
}

/* An agent may take a name that it does not list, such as an alias, so it is asked either way. */
static bool choose(AcpClient *client, const Setting *setting, const char *value, GError **error)
{
	g_auto(GStrv) values = list_values(client, setting);
	g_autoptr(GError) cause = NULL;

	if (!value || (values && send_value(client, setting, value, &cause)))
		return true;
	if (cause && (client->broken || client->fault != ACP_FAULT_OTHER ||
		      error_is(cause, ERR_CANCELLED) || strv_has((Strings)values, value))) {
		g_propagate_error(error, g_steal_pointer(&cause));
		return false;
	}
	return refuse_value(client, setting, value, (Strings)values, error);
}

/* Levels differ from model to model, so one that is missing is no fault. */
static bool choose_level(AcpClient *client, const char *reasoning, GError **error)
{
	g_auto(GStrv) values = list_values(client, &level_setting);
	bool is_off = g_str_equal(reasoning, "off");
	g_autofree char *line =
		g_strdup_printf("the model has no level of reasoning '%s'", reasoning);

	if (g_str_equal(reasoning, "default"))
		return true;
	strv_foreach(level,
		     is_off ? STRINGS("off", "none", "minimal", "low") : STRINGS(reasoning)) {
		if (strv_has((Strings)values, *level))
			return send_value(client, &level_setting, *level, error);
	}
	if (client->setup.log && !is_off)
		client->setup.log(client->setup.data, line);
	return true;
}

bool acp_thread_configure(AcpClient *client, const char *model, const char *reasoning,
			  GError **error)
{
	const AgentConfig *agent = client->setup.launch.agent;

	return choose(client, &mode_setting, agent->mode ?: acp_kind_of(agent)->mode, error) &&
	       choose(client, &model_setting, model, error) &&
	       choose_level(client, reasoning, error);
}
