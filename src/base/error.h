/*
 * Errors carry a code and a sentence: lower case, the problem first, its subject quoted, then
 * "; " and the next step. The reader is often a small model that must recover from it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define ERR_DOMAIN (error_quark())

typedef enum {
	ERR_INVALID,	 /* bad input */
	ERR_NOT_FOUND,	 /* no such file, job, tool or article */
	ERR_DENIED,	 /* a rule forbids it */
	ERR_CONFLICT,	 /* things are not as the caller believes */
	ERR_LIMIT,	 /* past a limit of size, nesting, count or time */
	ERR_IO,		 /* the system failed us */
	ERR_UNAVAILABLE, /* a server is down, busy or broke off; trying again may help */
	ERR_NO_MODEL,	 /* the server neither has the model loaded nor can load it */
	ERR_OVERFLOW,	 /* the request does not fit the model's context */
	ERR_CANCELLED,
	ERR_FAILED, /* the work was done and ended badly; the message is the report */
} ErrorCode;

GQuark error_quark(void);

/* Sets `error`, which may be NULL. Returns false, so that a failing function can return it. */
bool error_set(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/*
 * A next step that suits only callers of tools, or that the dashboard can put better. The page has
 * its own words for each `name`, in web/assets/lib/refusal.js.
 */
typedef struct {
	const char *name; /* static */
	const char *text; /* may be NULL */
} Advice;

#define ADVICE(name, text) ((Advice){ name, text })

/* The name of the advice after a person's no, which is no fault of the call. */
#define DECLINED "declined"

/* The same with only the problem in `format`. The message is "PROBLEM; ADVICE". */
bool error_advise(GError **error, ErrorCode code, Advice advice, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

/* Puts "in 'PARAMETER': " before the message. `parameter` is static. Returns false. */
bool error_locate(GError **error, const char *parameter);

/* The parts that those two were given: the names may be NULL. */
const char *error_advice(const GError *error);
const char *error_parameter(const GError *error);
char *error_problem(const GError *error);

/* Like error_set(), for a failed system call: appends errno's text, and takes the code from errno.
 */
bool error_set_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* ERR_NOT_FOUND: "unknown KIND 'NAME'; did you mean 'x'? choose from: x, y". Returns false. */
bool error_set_unknown(GError **error, const char *kind, const char *name,
		       const char *const *choices);

/* The format that made `error`, which holds nothing that a caller sent. Static; may be NULL. */
const char *error_wording(const GError *error);

static inline bool error_is(const GError *error, ErrorCode code)
{
	return g_error_matches(error, ERR_DOMAIN, code);
}
