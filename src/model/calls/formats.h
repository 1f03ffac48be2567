/* The syntaxes in which model families write tool calls, for when a server leaves them in text. */
#pragma once

#include "model/message.h"

#define MAX_CALLS 64 /* in one reply */

/* In a marked format, every block begins with one of these. */
#define FORMAT_STARTS "<["

typedef enum {
	BLOCK_NONE,   /* nothing of the kind begins here */
	BLOCK_NAMED,  /* a marker, but no call after it: a sentence may just be naming it */
	BLOCK_BROKEN, /* an attempt at a call that cannot be read, or is not finished yet */
	BLOCK_WHOLE,
} CallBlock;

/* Reads the marked block at `*at`. A whole one adds its calls, without ids, and is moved past. */
CallBlock formats_read(const char **at, Message *into);

/* Past the marked block at `at`, which cannot be read; NULL when its end cannot be told. */
const char *formats_past_broken(const char *at);

/* As formats_read(), for calls without markers: JSON with a name and arguments, or Python's syntax.
 */
bool formats_read_bare(const char **at, Message *into);

/* Reads an object of arguments, also one that is wrapped in a string, as strict JSON; or NULL. */
char *formats_read_arguments(const char **at);

/* Removes all but the first `count` calls. */
void formats_drop_calls(Message *message, guint count);
