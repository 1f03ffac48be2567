/*
 * The way of a request that an upstream answers. Its result passes as it was spelled, and so do the
 * progress, log messages and questions before it, each in the form of the client's era.
 */
#pragma once

#include "dispatch/session.h"

/* Its upstream's name and its tool belong to the session's endpoint. */
typedef struct {
	const char *upstream;
	const char *subject; /* what the request is about, as the client names it */
	GString *params;     /* members for the upstream, each followed by a comma; taken over */
	const Tool *tool;    /* NULL unless it is a tool's call, whose arguments the relay adds */
} Relayed;

/* A quick response is appended to `out`; any other comes through the session's channel. */
RpcCode relay_request(Session *session, const Request *request, const Relayed *what, GString *out);
