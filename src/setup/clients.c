#include "setup/clients.h"

#include "base/error.h"
#include "setup/markup.h"
#include "json/jsonc.h"

/* The client outlasts a job of the default length, and the gateway's answer comes before that. */
#define LIMIT_SECONDS 3900
#define WAIT_SECONDS 3840

/* Open WebUI's limit is set for the whole program, so the wait fits its default. */
#define FORM_WAIT_SECONDS 280

#define SHARED_SKILLS "~/.agents/skills"

static bool json_set(GString *text, Strings path, const char *value, GError **error)
{
	g_autofree char *changed = jsonc_set(text->str, path, value, error);

	return changed && g_string_assign(text, changed);
}

static const ClientFormat formats[] = {
	{ "opencode", "mcp", json_set, .project_files = STRINGS("opencode.jsonc", "opencode.json"),
	  .user_files = STRINGS("opencode/opencode.jsonc", "opencode/opencode.json"),
	  .variable = "XDG_CONFIG_HOME", .home = "~/.config", .stdio_type = "\"local\"",
	  .http_type = "\"remote\"", .env_key = "environment", .headers_key = "headers",
	  .limit_key = "timeout", .limit_unit = 1000, .joins_command = true, .tries_oauth = true,
	  .skills = SHARED_SKILLS },

	{ "claude", "mcpServers", json_set, .project_files = STRINGS(".mcp.json"),
	  .user_files = STRINGS(".claude.json"), .variable = "CLAUDE_CONFIG_DIR", .home = "~",
	  .stdio_type = "\"stdio\"", .http_type = "\"http\"", .env_key = "env",
	  .headers_key = "headers", .limit_key = "timeout", .limit_unit = 1000,
	  .show_key = "alwaysLoad", .show_value = "true", .skills = "~/.claude/skills" },

	{ "codex", "mcp_servers", toml_set, .user_files = STRINGS("config.toml"),
	  .variable = "CODEX_HOME", .home = "~/.codex", .env_key = "env",
	  .headers_key = "http_headers", .limit_key = "tool_timeout_sec", .limit_unit = 1,
	  .show_key = "omit_tools_from", .show_value = "[\"deferred\", \"code_mode\"]",
	  .skills = SHARED_SKILLS },

	{ "hermes", "mcp_servers", yaml_set, .user_files = STRINGS("config.yaml"),
	  .variable = "HERMES_HOME", .home = "~/.hermes", .env_key = "env",
	  .headers_key = "headers", .limit_key = "timeout", .limit_unit = 1, .most_wait = 400,
	  .skills = "~/.hermes/skills" },

	{ "pi", "mcpServers", json_set, .user_files = STRINGS("mcp.json"),
	  .variable = "PI_CODING_AGENT_DIR", .home = "~/.pi/agent", .env_key = "env",
	  .headers_key = "headers", .limit_key = "timeout", .limit_unit = 1, .show_key = "exposure",
	  .show_value = "\"direct\"", .skills = SHARED_SKILLS },

	{ "openwebui" },
};

const ClientFormat *client_format_find(const char *name, GError **error)
{
	const char *names[G_N_ELEMENTS(formats) + 1] = { 0 };
	g_autoptr(GString) plain = g_string_ascii_down(g_string_new(name));

	g_string_replace(plain, "-", "", 0);
	for (guint i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (g_str_equal(plain->str, formats[i].name))
			return &formats[i];
		names[i] = formats[i].name;
	}
	if (g_str_equal(plain->str, "chatgpt"))
		error_set(error, ERR_INVALID,
			  "ChatGPT takes no token, but logs in by OAuth at a public HTTPS address; "
			  "set up a listener as access.md in the manual says, or use 'codex'");
	else
		error_set_unknown(error, "client", name, names);
	return NULL;
}

char *client_format_locate(const ClientFormat *format, bool personal)
{
	bool in_project = format->project_files && !personal;
	const char *moved = g_getenv(format->variable);
	g_autofree char *named = path_expand(moved && *moved ? moved : format->home);
	g_autofree char *folder = g_canonicalize_filename(in_project ? "." : named, NULL);
	char *path = NULL;

	strv_foreach(name, in_project ? format->project_files : format->user_files) {
		if (!path || !g_file_test(path, G_FILE_TEST_EXISTS))
			text_take(&path, g_build_filename(folder, *name, NULL));
	}
	return path;
}

char *client_format_locate_skills(const ClientFormat *format)
{
	const char *moved = format->skills ? g_getenv(format->variable) : NULL;

	if (moved && *moved && !g_str_equal(format->skills, SHARED_SKILLS))
		return g_build_filename(moved, "skills", NULL);
	return g_strdup(format->skills);
}

/* Edits of one entry. After the first that fails, the rest do nothing. */
typedef struct {
	const ClientFormat *format;
	const char *name;
	GString *text;
	GError *error;
} Entry;

static void put(Entry *entry, const char *key, const char *inner, const char *json)
{
	if (!entry->error)
		entry->format->set(entry->text,
				   STRINGS(entry->format->section, entry->name, key, inner), json,
				   &entry->error);
}

static void put_text(Entry *entry, const char *key, const char *inner, const char *text)
{
	g_autoptr(GString) json = g_string_new(NULL);

	json_quote(json, text, -1);
	put(entry, key, inner, json->str);
}

static void put_list(Entry *entry, const char *key, Strings list)
{
	g_autoptr(GString) json = g_string_new("[");

	strv_foreach(item, list)
		json_quote(g_string_append(json, item == list ? "" : ", "), *item, -1);
	put(entry, key, NULL, g_string_append_c(json, ']')->str);
}

static void put_command(Entry *entry, const Connection *connection)
{
	const ClientFormat *format = entry->format;
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autofree char *wait = g_strdup_printf("%d", format->most_wait ?: WAIT_SECONDS);
	g_auto(GStrv) words = NULL;

	g_strv_builder_addv(builder, (const char **)connection->command);
	g_strv_builder_add_many(builder, "--endpoint", connection->endpoint, "--wait-seconds", wait,
				NULL);
	words = g_strv_builder_end(builder);
	if (format->joins_command) {
		put_list(entry, "command", (Strings)words);
	} else {
		put_text(entry, "command", NULL, words[0]);
		put_list(entry, "args", (Strings)words + 1);
	}
	strv_foreach(name, connection->env)
		put_text(entry, format->env_key, *name, g_getenv(*name));
	strv_foreach(key, STRINGS("url", format->headers_key, "oauth", "bearer_token_env_var"))
		put(entry, *key, NULL, NULL);
}

static char *spell_url(const Connection *connection, int wait_seconds)
{
	GString *url = g_string_new(connection->url);

	g_string_append(url, "/mcp");
	if (!g_str_equal(connection->endpoint, "default"))
		g_string_append_uri_escaped(g_string_append_c(url, '/'), connection->endpoint, NULL,
					    FALSE);
	g_string_append_printf(url, "?wait_seconds=%d", wait_seconds);
	return g_string_free(url, FALSE);
}

static void put_url(Entry *entry, const Connection *connection)
{
	const ClientFormat *format = entry->format;
	g_autofree char *url = spell_url(connection, format->most_wait ?: WAIT_SECONDS);
	g_autofree char *proof = g_strconcat("Bearer ", connection->token, NULL);

	put_text(entry, "url", NULL, url);
	if (format->tries_oauth)
		put(entry, "oauth", NULL, "false");
	if (connection->token)
		put_text(entry, format->headers_key, "Authorization", proof);
	strv_foreach(key, STRINGS("command", "args", "cwd", format->env_key, "env_vars"))
		put(entry, *key, NULL, NULL);
}

static void fill_form(const Connection *connection, GString *text)
{
	g_autofree char *url = spell_url(connection, FORM_WAIT_SECONDS);

	g_string_append_printf(text, "%sType: MCP (Streamable HTTP)\nURL: %s\nID: %s\n",
			       text->len ? "\n" : "", url, connection->name);
	if (connection->token)
		g_string_append_printf(text, "Auth: Bearer\nKey: %s\n", connection->token);
	else
		g_string_append(text, "Auth: None\n");
}

bool client_format_apply(const ClientFormat *format, const Connection *connection, GString *text,
			 GError **error)
{
	Entry entry = { format, connection->name, text };
	g_autofree char *limit = g_strdup_printf("%d", LIMIT_SECONDS * format->limit_unit);

	if (!format->section) {
		fill_form(connection, text);
		return true;
	}
	put(&entry, "type", NULL, connection->url ? format->http_type : format->stdio_type);
	(connection->url ? put_url : put_command)(&entry, connection);
	put(&entry, format->limit_key, NULL, limit);
	if (format->show_key)
		put(&entry, format->show_key, NULL, format->show_value);
	if (entry.error)
		g_propagate_error(error, entry.error);
	return !entry.error;
}
