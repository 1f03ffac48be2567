#include "config/schema/builtins.h"

#include "config/schema/agents.h"
#include "config/schema/rows.h"

/* clang-format off */
const char config_builtins[] = TEXT({
	"slaves": {
		"coder": {
			"tools": ["ls", "cat", "grep", "filesystem_info", "write", "edit", "move", "delete",
				  "rechnen", "statistik"],
			"max_calls": 64, "max_calls_per_tool": 24
		},
		"general": {
			"tools": ["ls", "cat", "grep", "filesystem_info", "write", "edit", "move", "delete",
				  "wiki_suche", "wiki_lesen", "wiki_uebersicht"]
		},
		"math": {
			"tools": ["rechnen", "statistik", "integriere", "differenziere", "umrechnen"]
		},
		"researcher": { "tools": ["web_search", "web_fetch"] },
		"webmaster": {
			"tools": ["site_list", "site_read", "site_edit", "site_create", "site_upload"],
			"max_calls": 64, "max_calls_per_tool": 24
		},
		"operator": {
			"tools": ["@shell", "ls", "cat", "grep", "write", "edit"],
			"max_calls": 64, "max_calls_per_tool": 24
		}
	},
	"endpoints": {
		"default": { "tools": ["@delegation", "@files", "@maths", "@wiki", "@locate",
				       "@platform", "@reload", "@sites", "@modules", "@upstreams"] },
		"delegate": { "tools": ["@delegation", "@locate"] },
		"operator": { "tools": ["@shell", "@delegation", "@files"], "slaves": ["*"] },
		"web": { "tools": ["@web"] },
		"knowledge": { "tools": ["@wiki", "@locate", "@platform", "job_result"] },
		"team": { "tools": ["@team", "@upstream", "@config", "job_result", "job_control"] },
		"terminal": { "tools": ["*"], "slaves": ["*"], "sites": ["*"], "terminal": true }
	},
	"clients": {
		"opencode*": { "wait_seconds": 50, "progress_wait_seconds": 3900 },
		"pi": { "wait_seconds": 50, "progress_wait_seconds": 3900 },
		"claude-code*": { "wait_seconds": 280, "progress_wait_seconds": 3900 },
		"codex*": { "wait_seconds": 280 },
		"hermes*": { "wait_seconds": 280 },
		"open*webui*": { "wait_seconds": 280 }
	},
	"locate": {
		"presets": {
			"fast": { "reasoning": "off" },
			"quick": { "source_tokens": 16000, "context_tokens": 32000,
				   "time_seconds": 45 },
			"balanced": { "source_tokens": 32000, "context_tokens": 64000,
				      "time_seconds": 90, "reasoning": "medium" },
			"heavy": { "source_tokens": 64000, "context_tokens": 96000,
				   "time_seconds": 180, "reasoning": "high" },
			"ultra": { "source_tokens": 96000, "context_tokens": 128000,
				   "time_seconds": 240, "reasoning": "high" }
		}
	}
});
/* clang-format on */

static bool lay_over(json_object *merged, const ConfigLayer *layer, GError **error)
{
	g_autoptr(json_object) own = layer_parse(layer, error);

	if (own)
		json_merge(merged, own);
	return own;
}

json_object *builtins_merge(const GPtrArray *layers, const ConfigLayer *project, GError **error)
{
	g_autoptr(json_object) merged = json_parse(config_builtins, -1, NULL);

	if (!lay_over(merged, *layers->pdata, error) ||
	    (project->name && !lay_over(merged, project, error)))
		return NULL;
	agents_add_defaults(merged);
	return g_steal_pointer(&merged);
}
