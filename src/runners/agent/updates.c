#include "runners/agent/client.h"

#define MAX_SAID_BYTES (1 << 20)
#define MAX_OPEN_CALLS 1000

static void deed_free(void *data)
{
	AcpDeed *deed = data;

	g_free(deed->kind);
	g_free(deed->title);
	g_free(deed->input);
	g_strfreev(deed->paths);
	g_free(deed);
}

GHashTable *acp_new_calls(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, deed_free);
}

static void tell_log(const AcpClient *client, const char *label, const char *text, const char *more)
{
	g_autofree char *line = g_strjoin(": ", label, text, more, NULL);

	if (client->setup.log)
		client->setup.log(client->setup.data, line);
}

/* ---- Settings ---- */

Raw acp_find_option(const AcpClient *client, const char *category)
{
	raw_foreach(option, raw_of(client->options)) {
		if (raw_says(raw_get(option.value, "category"), category))
			return option.value;
	}
	return (Raw){ 0 };
}

void acp_take_options(AcpClient *client, Raw outer)
{
	Raw options = raw_get(outer, "configOptions");
	char *model;

	if (raw_kind(options) != '[')
		return;
	text_take(&client->options, raw_copy(options));
	model = raw_string(raw_get(acp_find_option(client, "model"), "currentValue"));
	if (model)
		text_take(&client->model, model);
}

/* ---- Tools ---- */

static void take_if_given(char **slot, char *text)
{
	if (text)
		text_take(slot, text);
}

/* Each report on a call tells only what is new. */
static const AcpDeed *learn_call(AcpClient *client, Raw call)
{
	g_autofree char *id = raw_string(raw_get(call, "toolCallId")) ?: g_strdup("");
	AcpDeed *deed = g_hash_table_lookup(client->calls, id);

	if (!deed && g_hash_table_size(client->calls) >= MAX_OPEN_CALLS)
		g_hash_table_remove_all(client->calls);
	if (!deed)
		g_hash_table_insert(client->calls, g_steal_pointer(&id), deed = g_new0(AcpDeed, 1));
	take_if_given(&deed->kind, raw_string(raw_get(call, "kind")));
	take_if_given(&deed->title, raw_string(raw_get(call, "title")));
	take_if_given(&deed->input, raw_copy(raw_get(call, "rawInput")));
	raw_foreach(location, raw_get(call, "locations")) {
		g_autofree char *path = raw_string(raw_get(location.value, "path"));

		if (path)
			strv_add(&deed->paths, path);
	}
	return deed;
}

static bool is_ours(const AcpClient *client, const AcpDeed *deed)
{
	return client->endpoint && acp_endpoint_has_title(client->endpoint, deed->title);
}

static void take_call(AcpClient *client, Raw update, bool is_new)
{
	const AcpDeed *deed = learn_call(client, update);
	g_autofree char *id = raw_string(raw_get(update, "toolCallId"));

	if (is_new && !text_is_blank(client->said->str))
		tell_log(client, "says", client->said->str, NULL);
	if (is_new)
		g_string_truncate(client->said, 0);
	if (is_new && !is_ours(client, deed)) {
		client->deeds++;
		tell_log(client, "its own tool", deed->title ?: "unnamed", NULL);
	}
	if (id && raw_is_among(raw_get(update, "status"), STRINGS("completed", "failed")))
		g_hash_table_remove(client->calls, id);
}

static Raw find_choice(Raw options, const char *kind)
{
	raw_foreach(option, options) {
		if (raw_says(raw_get(option.value, "kind"), kind))
			return raw_get(option.value, "optionId");
	}
	return (Raw){ 0 };
}

/* An answer that holds for later calls too would outlast the rights by which it was given. */
void acp_answer_permission(AcpClient *client, Raw params, GString *out)
{
	const AcpSetup *setup = &client->setup;
	const AcpDeed *deed = learn_call(client, raw_get(params, "toolCall"));
	Raw options = raw_get(params, "options"), choice = find_choice(options, "allow_once");
	bool is_open = client->in_turn && !client->is_cancelled;
	bool allows =
		is_open && choice.text &&
		(is_ours(client, deed) || (setup->permit && setup->permit(setup->data, deed)));

	if (!allows)
		choice = is_open ? find_choice(options, "reject_once") : (Raw){ 0 };
	if (!is_ours(client, deed))
		tell_log(client, allows ? "allowed" : "refused", deed->title ?: "unnamed", NULL);
	g_string_append_printf(out, "\"outcome\":{\"outcome\":\"%s\",",
			       choice.text ? "selected" : "cancelled");
	rpc_append_member(out, "optionId", choice);
	raw_close(out, '}');
	g_string_append_c(out, ',');
}

/* ---- The rest ---- */

static void take_words(AcpClient *client, Raw content)
{
	g_autofree char *text = raw_string(raw_get(content, "text"));

	if (text && client->said->len < MAX_SAID_BYTES)
		g_string_append(client->said, text);
}

/* codex-acp has no other way to say that another model answers. */
static void take_notice(AcpClient *client, Raw notice)
{
	g_autofree char *title = raw_string(raw_get(notice, "title"));
	g_autofree char *text = raw_string(raw_get(notice, "description"));
	char model[100];

	if (g_strcmp0(title, "Model rerouted") == 0 && text &&
	    sscanf(text, "Switched from %*s to %99s", model) == 1)
		text_set(&client->model, model);
	tell_log(client, "notice", title ?: "", text);
}

/* codex-acp passes a provider's error on as its answer, and tells of it only so. */
static void take_status(AcpClient *client, Raw info)
{
	Raw status = raw_get(raw_get(raw_get(info, "_meta"), "codex"), "threadStatus");

	client->has_failed |= raw_says(raw_get(status, "type"), "systemError");
}

static int read_tokens(Raw value)
{
	gint64 tokens = raw_int(value, 0);

	return (int)CLAMP(tokens, 0, G_MAXINT);
}

/* Outside a turn, all but the thread's own facts is its history, told again. */
void acp_take_update(AcpClient *client, Raw update)
{
	Raw kind = raw_get(update, "sessionUpdate");

	if (raw_says(kind, "config_option_update"))
		acp_take_options(client, update);
	if (raw_says(kind, "usage_update")) {
		client->used = read_tokens(raw_get(update, "used"));
		client->size = read_tokens(raw_get(update, "size"));
	}
	if (!client->in_turn)
		return;
	client->has_stirred |= raw_is_among(
		kind, STRINGS("agent_message_chunk", "agent_thought_chunk", "tool_call", "plan"));
	if (raw_says(kind, "agent_message_chunk"))
		take_words(client, raw_get(update, "content"));
	else if (raw_is_among(kind, STRINGS("tool_call", "tool_call_update")))
		take_call(client, update, raw_says(kind, "tool_call"));
	else if (raw_says(kind, "notice"))
		take_notice(client, update);
	else if (raw_says(kind, "session_info_update"))
		take_status(client, update);
}
