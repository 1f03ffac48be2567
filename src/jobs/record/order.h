/* What a caller asks of a job. Stored with it. */
#pragma once

#include "toolbox/caller.h"

/* Stored as numbers: never renumber. */
typedef enum {
	KIND_DELEGATION = 0,
	KIND_COMMAND = 1,
	KIND_WRITE = 2,	   /* a master's, which can be undone or must be allowed */
	KIND_QUESTION = 3, /* whether something else may be done */
	KIND_READING = 4,  /* a model answers `task` from files or an output */
	KIND_EACH = 5,	   /* a delegation for each of many files */
} JobKind;

typedef struct {
	int kind; /* a JobKind */
	char *task;
	char *slave_type;
	GStrv tool_names; /* narrows the type's tools; NULL for all of them */
	int max_tokens;	  /* a round; 0 for the default */
	int timeout;	  /* seconds of running time; 0 for the default */
	char *cwd;
	GStrv files;	/* to be shown, as runners/spec.h has them */
	GStrv edit;	/* all that may change; NULL for no such bound */
	int attempts;	/* 0 for the default */
	bool hold;	/* a finished change is not applied */
	bool says_hold; /* else the settings decide that; not stored */
	char *check;
	bool stop_on_pass;
	bool background;
	bool confirm;	   /* a person allows each write and command */
	bool says_confirm; /* else a continued job goes on asking; not stored */
	char *session;	   /* the work session that it belongs to; may be NULL */
	char *after;
	char *continue_job; /* `task` is a correction to this ended job */

	GStrv each; /* of KIND_EACH: files, folders and globs */

	/* Of one of its items: */
	char *parent;
	char *item;    /* the file's name */
	bool may_skip; /* the check is that file's own, so a pass leaves nothing to do */

	/* Of KIND_COMMAND: */
	char *command; /* `task` is its start */
	char *host;    /* the SSH system that it runs on */
	GStrv secrets, new_secrets;
	char *revert;

	char *material; /* of KIND_WRITE and KIND_QUESTION: what tells it from others */

	/* Of KIND_READING: */
	char *output_of;   /* a command */
	const char *input; /* a text in place of that; borrowed, and stored as the job's output */
	char *input_hash;
	char *site;	    /* as in Brief */
	bool whole;	    /* as in Brief */
	char *reasoning;    /* in place of the slave's level */
	int context_tokens; /* a ceiling below the model's; 0 for none */
	int source_tokens;  /* as in Brief */
} Order;

extern const Record order_record;

/* The same for the same request from the same caller, however long that is willing to wait. */
char *order_fingerprint(const Order *order, const Caller *caller);

/* `cwd`, unless that lies on another machine. */
const char *order_folder(const Order *order);

/* Whether the order's command runs neither on the host nor over SSH. */
bool order_is_caged(const Order *order, const Caller *caller);

void order_clear(Order *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Order, order_clear)
