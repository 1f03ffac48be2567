/* Who may come in over TCP. docs/access.md gives the reasons. */
#pragma once

#include "server/exchange.h"

/*
 * Judges a request by its peer and its headers, and sets `exchange->friend`. Returns 0, or the
 * status with which to refuse it, and then sets `error`.
 */
guint access_check(const Config *config, Exchange *exchange, bool own_user, GError **error);
