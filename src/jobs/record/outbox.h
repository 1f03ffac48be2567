/*
 * The outbox of what the owner hears of elsewhere. A notice is stored in the transaction of what it
 * tells, so that neither a crash nor an outage loses it.
 */
#pragma once

#include "config/config.h"
#include "store/store.h"

/* Whether this configuration has the owner told of anything. */
bool outbox_is_wanted(const Config *config);

/* `job` may be NULL and `mail` 0. A long text becomes several notices. The oldest give way. */
bool outbox_post(Store *store, const char *job, gint64 mail, const char *text, GError **error);
