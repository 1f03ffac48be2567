/* A conversation with a model, free of any server's wire format. */
#pragma once

#include "base/mask.h"
#include "json/record.h"

typedef struct {
	char *id;	 /* never empty; unique within its reply */
	char *name;	 /* as the model spelt it */
	char *arguments; /* a strictly valid JSON object, as text */
} ToolCall;

/* The round that made a reply. For people: it never goes to a server. */
typedef struct {
	int number;
	char *model;
	int read, written; /* tokens; `read` is 0 when the server did not tell */
	int context;	   /* the tokens that the model had room for; 0 when unknown */
	double seconds;
} RoundFacts;

typedef struct {
	char *role;	  /* "system", "user", "assistant" or "tool" */
	char *content;	  /* may be NULL */
	char *reasoning;  /* of an assistant; may be NULL */
	GPtrArray *calls; /* ToolCall, of an assistant; never NULL */
	char *call_id;	  /* of a tool result */
	bool declined;	  /* of a tool result: a person said no. Like `round`, it is for people */
	RoundFacts round; /* of an assistant */
} Message;

/* For record_print(), record_parse() and record_copy(). */
extern const Record message_record;

Message *message_new(const char *role, const char *content);
void message_add_call(Message *message, const char *id, const char *name, const char *arguments);
bool message_is(const Message *message, const char *role);

/* Masks its texts and arguments, and makes them valid UTF-8. */
void message_mask(Message *message, const Masker *masker);

void message_free(Message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)
