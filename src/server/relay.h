/*
 * Requests that an upstream answers. Their parameters and results pass as they were spelled, and so
 * do the progress, log messages and questions in between, each in the form of the client's era.
 * A quick reply is appended to `out`; any other comes through the session's channel.
 */
#pragma once

#include "server/session.h"

/* tools/call, for a row of an upstream. */
RpcCode relay_call(Session *session, const Request *request, const Tool *tool, GString *out);

RpcCode relay_get_prompt(Session *session, const Request *request, GString *out);
RpcCode relay_read_resource(Session *session, const Request *request, GString *out);
RpcCode relay_complete(Session *session, const Request *request, GString *out);
