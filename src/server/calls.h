/* tools/call. */
#pragma once

#include "server/session.h"

/* Appends the response, unless the tool may wait: then it comes through the session's channel. */
RpcCode calls_answer(Session *session, const Request *request, GString *out);

/*
 * Answers a waiting call that a gateway died over. The call finds its job again and reports it
 * without waiting, since nobody knows how much of the client's patience is left.
 */
void calls_answer_again(const Session *session, const char *request, GString *out);
