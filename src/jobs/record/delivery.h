/*
 * Which receipts have reached their callers: a repeated request gets an undelivered receipt, not a
 * second job. A receipt is noted before it is sent, so the database learns of it a moment later.
 * Otherwise a crash in between would make the retry do the work twice. Thread-safe.
 */
#pragma once

#include "store/store.h"

typedef struct Deliveries Deliveries;

Deliveries *deliveries_new(Store *store);

/* Stores what is still open. */
void deliveries_free(Deliveries *deliveries);

void deliveries_note(Deliveries *deliveries, const char *id);
bool deliveries_has(Deliveries *deliveries, const char *id);

/* The job runs again, so there will be a new receipt. The caller resets the stored flag. */
void deliveries_forget(Deliveries *deliveries, const char *id);
