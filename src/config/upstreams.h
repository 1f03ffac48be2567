/* The keys under `upstreams`: other MCP servers. */
#pragma once

#include "base/record.h"

typedef struct {
	char *name;
	GStrv command;
	char *url;
} UpstreamConfig;

extern const Record upstream_record;
