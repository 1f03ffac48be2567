/* JSON-RPC 2.0 as MCP uses it. Messages are read as spans and written straight as text. */
#pragma once

#include "json/json.h"
#include "json/raw.h"

/* In the `_meta` of a subcommand's call, which then gets facts as `structuredContent`. */
#define RPC_WANTS_FACTS "geselle/facts"

typedef enum {
	RPC_OK = 0,
	RPC_PARSE_ERROR = -32700,
	RPC_INVALID_REQUEST = -32600,
	RPC_UNKNOWN_METHOD = -32601,
	RPC_INVALID_PARAMS = -32602,
	RPC_INTERNAL_ERROR = -32603,
	RPC_UNKNOWN_RESOURCE = -32002, /* before the stateless revision */
	RPC_HEADER_MISMATCH = -32020,
	RPC_MISSING_CAPABILITY = -32021,
	RPC_UNSUPPORTED_VERSION = -32022,
} RpcCode;

/* The parts of a message. The spans are borrowed from its text, and may be absent. */
typedef struct {
	Raw whole;
	char *id;	  /* as JSON text; NULL in a notification */
	char *method;	  /* NULL in a response */
	Raw params, meta; /* objects; the second is params._meta */
	Raw result, error;
} RpcMessage;

void rpc_message_clear(RpcMessage *message);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RpcMessage, rpc_message_clear)

/* Checks a message or a batch. A BOM is fine; text that is not UTF-8 is not. */
Raw rpc_parse(const char *text, gsize length, GError **error);

/* Takes `json` apart. Returns NULL, or why it is no message; the id is filled even then. */
const char *rpc_read(Raw json, RpcMessage *message);

/* An id or a progress token as JSON text. NULL unless the value is a string or a number. */
char *rpc_copy_id(Raw value);

/* A parameter that is a string, or NULL. */
char *rpc_copy_param(const RpcMessage *message, const char *key);

/* Appends a result in steps: between the two calls go its members, each followed by a comma. */
void rpc_begin_result(GString *out, const char *id);
void rpc_end_result(GString *out);

/* Appends an error response and returns `code`. `id` and `data` are JSON text, or NULL. */
RpcCode rpc_error(GString *out, const char *id, RpcCode code, const char *data, const char *format,
		  ...) G_GNUC_PRINTF(5, 6);

/* Appends a member and a comma, unless `value` is absent. `key` needs no escapes. */
void rpc_append_member(GString *out, const char *key, Raw value);

/* Appends a request, or without `id` a notification. `id` and `params` are JSON text. */
void rpc_request(GString *out, const char *id, const char *method, const char *params);
