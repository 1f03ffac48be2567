/*
 * The revisions of MCP. Four open with `initialize`; the newest is stateless, and each of its
 * requests carries the version and the client's capabilities.
 */
#pragma once

#include "mcp/rpc.h"

#define MCP_STATELESS "2026-07-28"
#define MCP_PREFIX "io.modelcontextprotocol/"
#define MCP_TASKS MCP_PREFIX "tasks"

/* The HTTP headers that repeat parts of a request. Each is NULL when absent. */
typedef struct {
	const char *version, *method, *name;
	/* Gives any other. */
	const char *(*find)(const void *request, const char *name);
	const void *request;
} McpHeaders;

/* The version with which to answer an `initialize` that asks for `wanted`, which may be NULL. */
const char *revision_negotiate(const char *wanted);

/* All versions, newest first, as a JSON array. */
char *revision_list(void);

/*
 * Tells which era a request belongs to, and checks it by that era's rules. `headers` is NULL
 * outside HTTP. Appends the error response to `out` unless it returns RPC_OK.
 */
RpcCode revision_check(const RpcMessage *request, const McpHeaders *headers, bool *stateless,
		       GString *out);

/* Whether a header's value is `wanted`. Either may be in base64, and a number spelled otherwise. */
bool revision_header_says(const char *header, const char *wanted);

/* The client's capabilities, as a stateless request declares them. */
Raw revision_capabilities(const RpcMessage *request);

/* Whether a stateless request declares the tasks extension. */
bool revision_declares_tasks(const RpcMessage *request);
