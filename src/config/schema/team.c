#include "config/schema/team.h"

#include "config/schema/rows.h"

/* clang-format off */
const Record team_record = RECORD(TeamConfig,
	COUNT(TeamConfig, max_sessions, 1, 1e6, 1000, .doc = "Sessions that one user may have."),
	COUNT(TeamConfig, session_days, 1, 36500, 90,
	      .doc = "Days after which an unused session and old messages are forgotten."),
	COUNT(TeamConfig, inbox_messages, 1, 1e5, 200,
	      .doc = "Messages that may be open in one inbox."),
	COUNT(TeamConfig, message_bytes, 100, 1e6, 8000, .doc = "Size of one message."));

const Record telegram_record = RECORD(TelegramConfig,
	FIELD(TelegramConfig, token_secret, STRING, .secret_name = true,
	      .doc = "The secret that holds the bot's token."),
	FIELD(TelegramConfig, chat_id, TIME, .doc = "The owner's chat. All others are ignored."),
	FIELD(TelegramConfig, url, STRING, .fallback = TEXT("https://api.telegram.org"),
	      .vet = schema_vet_url, .doc = "The Bot API server."),
	COUNT(TelegramConfig, poll_seconds, 1, 600, 50, .doc = "Length of one long poll."));
/* clang-format on */
