/* The checks of an installation that `platform_info` and `geselle doctor` share. Thread-safe. */
#pragma once

#include "config/config.h"
#include "store/store.h"
#include "upstream/upstreams.h"

#define DOCTOR_SECONDS 4 /* that the doctor gives a backend */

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
	const char *only; /* the name of the one entry to check; NULL for all */
} Checkup;

/* Whether the entry of this name is to be checked. */
bool health_covers(const Checkup *checkup, const char *name);

/* A Checkup.say that appends an object with `health` and `line` to the JSON array `findings`. */
void health_add_finding(void *findings, Health health, const char *line);

void health_say(const Checkup *checkup, Health health, const char *format, ...) G_GNUC_PRINTF(3, 4);

/*
 * Asks all backends at once for the model that each slave type would get; gives up after `seconds`.
 * `jobs` is the database that knows which model was used last, or NULL.
 */
void health_check_backends(const Checkup *checkup, Store *jobs, int seconds);

/* One finding for each outside agent, all of which are started at once. */
void health_check_agents(const Checkup *checkup);

/* One finding for each upstream: as it is now or, with `connect`, after a try of a few seconds. */
void health_check_upstreams(const Checkup *checkup, Upstreams *pool, bool connect);

/* Within a gateway: for each listener, whether it is open, and how its certificate is. */
void health_check_listeners(const Checkup *checkup);
void health_check_certificate(const Checkup *checkup, const ListenerConfig *listener);

/* The TCP addresses on which this process listens, whatever the configuration says by now. */
GStrv health_list_listening(void);

/* Whether the address could be listened on. */
bool health_try_binding(GInetSocketAddress *address, GError **error);

/* One finding for each folder, which must be readable and, if `writable`, should be writable. */
void health_check_folders(const Checkup *checkup, const char *kind, Strings folders, bool writable);

/* The command sandbox, the secrets that the configuration names, modules, wiki and web tools. */
void health_check_features(const Checkup *checkup);

/* How many of those are broken for this process. */
int health_count_feature_faults(const Config *config);
