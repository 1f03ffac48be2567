/* A reply while it arrives: what the events of either API add up to. */
#pragma once

#include "model/question.h"

typedef struct {
	gint64 index; /* the server's; -1 when it gave none */
	char *id;
	GString *name, *arguments;
} DraftCall;

typedef enum {
	ENDING_NONE,  /* the server has not said that the reply is over */
	ENDING_STOP,  /* the model ended it */
	ENDING_CALLS, /* the model ended it, and the server saw calls */
	ENDING_CUT,   /* a limit ended it */
} Ending;

typedef struct Draft {
	GString *content, *reasoning;
	GPtrArray *calls; /* DraftCall */
	GArray *odds;	  /* TokenOdds */
	Ending ending;
	bool closed;   /* nothing more will come */
	char *failure; /* an error event, as it came */
	char *model;
	int prompt_tokens, cached_tokens, tokens; /* as reported */
	int prompt_percent;
	gsize bytes; /* generated, of all kinds */
	int pieces;  /* that they came in; most servers send a token at a time */
	int reasoning_pieces;
	int events; /* that were JSON, as against pings */
} Draft;

Draft *draft_new(void);
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

/* Appends `piece`, if it is a JSON string, to one of the draft's texts. */
void draft_append(Draft *draft, GString *text, json_object *piece);

/* The call that a fragment with these marks continues, or a new one. Any mark may be missing. */
DraftCall *draft_call(Draft *draft, gint64 index, const char *id, const char *name);

/* Appends arguments that came as a value in place of a string; `json` is where it begins. */
void draft_append_value(Draft *draft, DraftCall *call, const char *json);

/* A count from the server, which is never trusted to fit; `fallback` when it is absent or 0. */
int draft_count(json_object *object, const char *key, int fallback);

/* Tokens generated: as reported, else estimated. */
int draft_tokens(const Draft *draft);
