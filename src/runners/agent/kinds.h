/* What is known of particular agents: how to turn their own tools off, and where they log in. */
#pragma once

#include "config/config.h"

/* Any member but the name may be NULL. */
typedef struct {
	const char *name;
	const char *program; /* a pattern of its file's name */
	const char *env;     /* a JSON object; a value that is an object is handed over as text */
	const char *mode;
	const char *meta;   /* `_meta` of a new or resumed thread */
	const char *hidden; /* the project's settings for it, if it cannot be told to ignore them */
	Strings login;
	const char *settings; /* a file that it needs to use that login, and may only read */
	const char *advice;   /* how to log in */
} AcpKind;

/* Never NULL. */
const AcpKind *acp_kind_of(const AgentConfig *agent);
