/* Turns what a server says when it will not answer into one of our errors. */
#pragma once

#include "model/question.h"

/* The sentence in an error's `body`, which may be JSON in any of the servers' shapes. */
char *refusal_message(const char *body);

/* Whether the error in `body` says that the server could not read what its model wrote. */
bool refusal_is_garbled(const char *body);

/*
 * Sets the error for `body` under the HTTP `status` (200: it came inside a stream), and in `reply`
 * the context size, if it is told. Returns false.
 */
bool refusal_explain(const char *url, int status, const char *body, Reply *reply, GError **error);
