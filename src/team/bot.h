/* One call of Telegram's Bot API. */
#pragma once

#include <gio/gio.h>

#include "config/config.h"

/*
 * Returns the call's `result`. Fails with ERR_INVALID when Telegram will never take this request,
 * and otherwise with ERR_UNAVAILABLE; `retry_after` then gets the seconds that it asks for, or 0.
 * Errors do not hold the token. Thread-safe.
 */
json_object *bot_call(const Config *config, const char *method, json_object *params,
		      GCancellable *cancel, int *retry_after, GError **error);
