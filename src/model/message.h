/* A conversation with a model, free of any server's wire format. */
#pragma once

#include "base/record.h"

typedef struct {
	char *id;	 /* never empty; unique within its reply */
	char *name;	 /* as the model spelt it */
	char *arguments; /* a strictly valid JSON object, as text */
} ToolCall;

typedef struct {
	char *role;	  /* "system", "user", "assistant" or "tool" */
	char *content;	  /* may be NULL */
	char *reasoning;  /* of an assistant; may be NULL */
	GPtrArray *calls; /* ToolCall, of an assistant; never NULL */
	char *call_id;	  /* of a tool result */
} Message;

/* For record_print(), record_parse() and record_copy(). */
extern const Record message_record;

Message *message_new(const char *role, const char *content);
void message_add_call(Message *message, const char *id, const char *name, const char *arguments);
bool message_is(const Message *message, const char *role);
void message_free(Message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)
