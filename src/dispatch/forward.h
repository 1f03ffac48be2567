/* The methods that upstreams answer: which one gets a request, and under what names. */
#pragma once

#include "dispatch/session.h"

/* tools/call, for a row of an upstream. */
RpcCode forward_call(Session *session, const Request *request, const Tool *tool, GString *out);

RpcCode forward_get_prompt(Session *session, const Request *request, GString *out);
RpcCode forward_read_resource(Session *session, const Request *request, GString *out);
RpcCode forward_complete(Session *session, const Request *request, GString *out);
