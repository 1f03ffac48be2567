/* Finding model servers, and learning from each, by its own API, what it will run. Thread-safe. */
#pragma once

#include <gio/gio.h>

#include "config/config.h"
#include "model/target.h"

/*
 * Looks on loopback for LM Studio, llama-server and Ollama, run by this user or a system account,
 * and prefers one with a model loaded. Returns its base URL, or NULL with ERR_UNAVAILABLE.
 */
char *backend_discover(GCancellable *cancel, GError **error);

typedef struct {
	const BackendConfig *backend;
	const char *api_key;   /* may be NULL */
	const char *model;     /* the configured one, which must be there; may be NULL */
	const char *last_used; /* taken, if it can be loaded, when no chat model is; may be NULL */
} ModelChoice;

/*
 * Fills the zeroed `target`, within a few seconds and without making the server load anything.
 * Fails with ERR_UNAVAILABLE (down, or still starting), ERR_DENIED (the key) or ERR_NO_MODEL (lists
 * the choices); each message gives the fix.
 */
bool backend_probe(const ModelChoice *choice, GCancellable *cancel, Target *target, GError **error);

/* Whether the target's model is loaded now. Sets the size of its context, or 0. */
bool backend_is_loaded(const Target *target, GCancellable *cancel, int *context_tokens);

/* Whether a server that has gone silent may still be busy with the request. */
bool backend_is_working(const Target *target, GCancellable *cancel);
