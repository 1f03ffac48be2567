/* A model on a server. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>

/* Where a model runs. */
typedef enum {
	SITE_SERVER,
	SITE_CLOUD,  /* the server passes requests on, as Ollama can */
	SITE_UNTOLD, /* the server may be one that does, and gave no answer */
} ModelSite;

/* A model on a server: all that a request needs to reach it. */
typedef struct {
	char *url; /* the base, ending in /v1 or the like */
	char *api; /* "chat" or "responses" */
	char *api_key;
	char *server; /* "lmstudio", "llama-server", "ollama", "vllm" or "other" */
	char *model;
	GStrv other_names; /* by which the server knows the model: its file, its architecture */
	ModelSite site;
	bool loaded;
	bool holds_back;   /* sends a call only when it is whole, so silence may be a long write */
	bool cuts_prompts; /* shortens a request that is too long, and does not say so */
	bool drops_calls;  /* the chat template leaves the assistant's calls out of the prompt */
	bool always_reasons;   /* the lowest level that the server offers is "low" */
	bool context_is_hoped; /* it `cuts_prompts`, and loading may give less than is counted on */
	int context_tokens;    /* configured, else as the server tells; 0 when nobody knows yet */
} Target;

void target_clear(Target *target);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Target, target_clear)

/* `name` without what people leave out: Ollama's default tag, a model file's folder and ending. */
char *target_shorten_name(const char *name);
