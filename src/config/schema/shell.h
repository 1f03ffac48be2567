/* The keys under `shell`. */
#pragma once

#include "json/record.h"

/* In a list of patterns, this entry stands for the built-in ones. */
#define BUILT_IN_PATTERNS "@default"

typedef struct {
	char *name;
	char *address, *user;
	int port; /* 0: as ssh sees fit */
	char *identity_file, *known_hosts_file;
} SshHost;

typedef struct {
	GPtrArray *hosts; /* SshHost */
	GStrv guarded, heavy;
	int heavy_at_once, max_commands;
	int timeout_seconds, revert_seconds, scratch_idle_seconds;
} ShellConfig;

extern const Record shell_record;
