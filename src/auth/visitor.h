/* Whom the listener on TCP has let in, and what they get. See docs/reference/access.md. */
#pragma once

#include "gateway/gateway.h"

/* Its strings last as long as the request. */
typedef struct {
	const char *user;  /* whose token it showed; OWNER for the same Unix user on loopback */
	const char *token; /* the name of that token; NULL when it has not logged in */
	Strings scopes;	   /* the token's */
} Visitor;

/*
 * Whether the dashboard and /metrics may show it what belongs to `user`, or with NULL what belongs
 * to the gateway: settings, backends, upstreams, the errors and totals of all.
 */
bool visitor_sees(const Visitor *visitor, const char *user);

/* Whether it may use an endpoint, or SCOPE_DASHBOARD or SCOPE_METRICS. */
bool visitor_check(const Visitor *visitor, const char *scope, GError **error);

/* An endpoint as MCP would serve it. ERR_DENIED outside the token's scope. */
Endpoint *visitor_endpoint(const Visitor *visitor, Gateway *gateway, const char *name,
			   GError **error);

typedef enum {
	CONSOLE_LOOK,
	CONSOLE_STEER
} ConsoleUse;

/*
 * Every tool, for the dashboard, whose routes choose among them. An owner who only looks, or who
 * has logged in, gets the terminal's rights. All others get those of Caller.console.
 */
Endpoint *visitor_console(const Visitor *visitor, Gateway *gateway, ConsoleUse use, GError **error);
