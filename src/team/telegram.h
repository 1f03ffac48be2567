/*
 * Sends the owner the notices, and turns the replies into messages. One thread does each, from the
 * first configuration that names a bot on; nothing else ever waits for Telegram. Thread-safe.
 */
#pragma once

#include "toolbox/tool.h"

typedef struct Telegram Telegram;

Telegram *telegram_new(const Services *services);
void telegram_configure(Telegram *telegram, const Config *config);
void telegram_free(Telegram *telegram);

/* There may be a new notice. */
void telegram_wake(Telegram *telegram);
