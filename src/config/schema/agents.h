/* The keys under `agents`: programs that speak the Agent Client Protocol. */
#pragma once

#include "config/schema/backends.h"

typedef struct {
	char *name;
	GStrv command;
	char *kind; /* "auto", "codex", "opencode", "claude", "gemini" or "other" */
	char *mode;
	char *env, *plain_env; /* as an upstream's */
	GStrv login, read_paths;
	int slots, start_seconds, context_tokens;
	int prepare_percent, handover_percent;

	/* Not keys. The board counts slots by backend, so the agent's slots stand there as two: */
	BackendConfig workers, masters;
} AgentConfig;

extern const Record agent_record;

/* Lays the defaults of a slave type that names an agent beneath the merged settings. */
void agents_add_defaults(json_object *merged);

/* Fills what is no key, in the AgentConfigs that were just read. */
void agents_complete(GPtrArray *agents);
