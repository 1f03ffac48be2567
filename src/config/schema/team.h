/* The keys under `team` and `telegram`. */
#pragma once

#include "json/record.h"

typedef struct {
	int max_sessions, session_days;
	int inbox_messages, message_bytes;
} TeamConfig;

typedef struct {
	char *token_secret;
	gint64 chat_id;
	char *url;
	int poll_seconds;
} TelegramConfig;

extern const Record team_record, telegram_record;
