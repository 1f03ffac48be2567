/* tools/call. */
#pragma once

#include "dispatch/session.h"

/* Appends the response, unless the tool may wait: then it comes through the session's channel. */
RpcCode calls_answer(Session *session, const Request *request, GString *out);

/* For dispatch_again(). */
void calls_answer_again(const Session *session, const Request *request, GString *out);
