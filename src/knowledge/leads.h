/* Where in a tree a question leads, found without a model. */
#pragma once

#include "knowledge/indexes.h"
#include "search/passage.h"

/* A file as it was when the question was asked. */
typedef struct {
	char *path; /* as the caller sees it */
	GString *text;
	GArray *passages; /* Passage, the best first; none when only its name matches */
	float score;
} Lead;

/*
 * The best `count` Leads beneath `path` (NULL: the caller's start), in order.
 */
GPtrArray *leads_gather(const Call *call, const char *question, const char *path, guint count,
			GError **error);

/* The same among the items of a site as they are now: those of one `type`, or of all for NULL. */
GPtrArray *leads_gather_on_site(const Call *call, const char *question, const char *site,
				const char *type, guint count, GError **error);

/* Appends the first few as lines of "path:line: excerpt". */
void leads_list(const GPtrArray *leads, GString *out);
