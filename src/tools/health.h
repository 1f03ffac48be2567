/* The checks of an installation that `platform_info` and `geselle doctor` share. Thread-safe. */
#pragma once

#include "config/config.h"

typedef enum {
	HEALTH_OK,
	HEALTH_NOTE, /* nothing fails, but something could be better or is not set up */
	HEALTH_BROKEN,
} Health;

typedef struct {
	const Config *config;
	/* Gets each finding: one masked line without URL credentials, which names any fix. */
	void (*say)(void *data, Health health, const char *line);
	void *data;
} Checkup;

void health_say(const Checkup *checkup, Health health, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Asks all backends at once for each model that a slave type wants; gives up after `seconds`. */
void health_check_backends(const Checkup *checkup, int seconds);

/* One finding for each folder, which must be readable and, if `writable`, should be writable. */
void health_check_folders(const Checkup *checkup, const char *kind, Strings folders, bool writable);

/* The command sandbox, the secrets that the configuration names, the wiki and the web tools. */
void health_check_features(const Checkup *checkup);
