/* One round with a model: send a conversation, read the stream, and say what the reply is. */
#pragma once

#include "model/question.h"

/*
 * Asks and fills the zeroed `reply`. The body of a request depends on the question alone, and
 * more messages only extend it, so the server's prompt cache holds. Fails with ERR_UNAVAILABLE
 * (dropped, 429, 5xx, an error inside the stream: worth retrying), ERR_OVERFLOW, ERR_NO_MODEL,
 * ERR_CANCELLED, or ERR_DENIED or ERR_INVALID for other refusals. Thread-safe.
 */
bool model_ask(const Question *question, Reply *reply, GError **error);
