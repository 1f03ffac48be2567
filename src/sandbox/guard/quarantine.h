/* Only for systems without a guard: taking away the protected names that a command has made. */
#pragma once

#include "cage/cage.h"

/* One command's debt of a search. A note in the state directory makes it outlive the gateway. */
typedef struct QuarantineWatch QuarantineWatch;

/* Keeps a reference to `known`, and changes it. */
QuarantineWatch *watch_begin(const Config *config, const Cage *cage, GHashTable *known,
			     GError **error);

/* Notes that the command still runs. */
void watch_renew(const QuarantineWatch *watch);

/* Quarantines what the command created, adds a line for each to `report`, and frees `watch`. */
void watch_end(QuarantineWatch *watch, GStrv *report);

/* The same for the commands of gateways that died. Logs the lines. */
void watch_settle_orphans(const Config *config);
