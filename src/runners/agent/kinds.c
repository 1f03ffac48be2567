#include "runners/agent/kinds.h"

#include "config/schema/rows.h"

/*
 * A project's own settings for an agent could turn its tools on again, or start programs that get
 * its login and the network. And an agent that read AGENTS.md by itself would get it unmasked.
 */
/* clang-format off */
static const AcpKind kinds[] = {
	{ "codex", "codex-acp*",
	  .env = TEXT({ "CODEX_CONFIG": {
		"features": { "shell_tool": false, "multi_agent": false, "goals": false,
			      "view_image": false, "apps": false, "plugins": false },
		"agents": { "enabled": false }, "web_search": "disabled",
		"project_doc_max_bytes": 0, "project_root_markers": [] },
		"NO_BROWSER": "1" }),
	  .hidden = ".codex",
	  /* In its default mode it answers its own permission requests. */
	  .mode = "read-only",
	  .login = STRINGS("~/.codex/auth.json"),
	  .advice = "run 'codex login', on a server with --device-auth" },
	{ "opencode", "opencode*",
	  .env = TEXT({ "OPENCODE_PERMISSION": { "*": "deny", "geselle-job_*": "allow" },
			"OPENCODE_DISABLE_PROJECT_CONFIG": "1",
			"OPENCODE_CONFIG_CONTENT": {
				"autoupdate": false, "share": "disabled", "snapshot": false,
				"agent": { "title": { "disable": true } },
				"experimental": { "mcp_timeout": 86400000 } } }),
	  .login = STRINGS("~/.local/share/opencode/auth.json"),
	  .advice = "run 'opencode auth login'" },
	{ "claude", "claude-*-acp*",
	  .meta = TEXT({ "claudeCode": { "options": {
		"tools": [], "settingSources": ["user"], "strictMcpConfig": true } } }),
	  .mode = "default",
	  .login = STRINGS("~/.claude/.credentials.json"),
	  .advice = "run 'claude', and there /login" },
	{ "gemini", "gemini*",
	  /* It starts no MCP server in a folder that it does not trust. */
	  .env = TEXT({ "GEMINI_CLI_TRUST_WORKSPACE": "true", "NO_BROWSER": "1",
			"GEMINI_CLI_SYSTEM_SETTINGS_PATH": "/dev/shm/geselle-job-settings",
			"GESELLE_SETTINGS": {
				"tools": { "core": ["mcp_*"] },
				"mcp": { "allowed": ["geselle-job"] },
				"context": { "fileName": "none" } } }),
	  .hidden = ".gemini",
	  .login = STRINGS("~/.gemini/oauth_creds.json"),
	  .settings = "~/.gemini/settings.json",
	  .advice = "run 'gemini', and there /auth" },
	{ "other" },
};
/* clang-format on */

/* A launcher such as npx has the name among its arguments. */
static bool is_named(const AcpKind *kind, Strings command)
{
	strv_foreach(word, command) {
		g_autofree char *name = g_path_get_basename(*word);

		if (g_pattern_match_simple(kind->program, name))
			return true;
	}
	return false;
}

const AcpKind *acp_kind_of(const AgentConfig *agent)
{
	bool by_name = g_str_equal(agent->kind, "auto");
	const AcpKind *kind = kinds;

	while (kind->program && !(by_name ? is_named(kind, (Strings)agent->command)
					  : g_str_equal(kind->name, agent->kind)))
		kind++;
	return kind;
}
