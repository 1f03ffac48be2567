/* The keys under `backends`: model servers. */
#pragma once

#include "json/record.h"

typedef struct {
	char *name;
	char *url;
	char *api; /* "chat" or "responses" */
	char *api_key_secret;
	char *location; /* "auto", "local" or "remote" */
	int slots;
	int context_tokens; /* 0: ask the server */
	bool is_agent;	    /* no key: it stands for the slots of an outside agent */
} BackendConfig;

extern const Record backend_record;

/* Whether what is sent to this backend stays with its owner. */
bool config_backend_is_local(const BackendConfig *backend);
