/* What can still be told of the calls in a reply that cannot be read. */
#pragma once

#include <glib.h>

/* All but `count` is about the first of them. A text is empty when it is not known. */
typedef struct {
	guint count;
	guint position;	    /* so many whole calls came before it */
	char tool[64];	    /* as the model spelt it */
	char path[1024];    /* its argument of that name */
	char parameter[64]; /* whose value is malformed */
} Fault;

/* Counts a call whose `arguments` are not a JSON object. Both texts may be NULL. */
void fault_add_call(Fault *fault, guint position, const char *tool, const char *arguments);

/* The same for a call in a reply's text, which begins at `block`. */
void fault_add_block(Fault *fault, guint position, const char *block);
