/*
 * A tool is a row: name, description, parameters, effects, handler. The row yields the JSON Schema,
 * the argument check, the MCP annotations and the reference page.
 */
#pragma once

#include "base/error.h"
#include "base/events.h"
#include "files/seen.h"
#include "toolbox/caller.h"
#include "json/json.h"

typedef enum {
	PARAM_STRING,  /* a number or a boolean is taken as its text */
	PARAM_INT,     /* also from "2" and 2.0 */
	PARAM_BOOL,    /* also from "true" */
	PARAM_STRINGS, /* an array; also from JSON text of one, or a lone string */
	PARAM_NUMBER,  /* offered as a number; the handler gets a string, so that nothing is rounded
			*/
	PARAM_NUMBERS, /* offered as an array of numbers; the handler gets them as PARAM_STRINGS */
	PARAM_OBJECT, /* offered as an object, and also from JSON text of one; the handler gets text
		       */
	PARAM_VALUE,  /* offered as a string; any other JSON is taken as its text */
} ParamType;

typedef struct {
	const char *name;
	ParamType type;
	bool required;
	const char *doc;     /* for masters; states the default */
	const char *brief;   /* for slaves; NULL when the name says it all */
	const char *aliases; /* what models also call it, separated by spaces */
	const char *choices; /* the strings allowed, separated by spaces */
	/*
	 * Of a PARAM_INT, where a `max` of 0 means INT_MAX. It also bounds the bytes of a
	 * PARAM_STRING (0: any) and the items of a PARAM_STRINGS (0: 1000).
	 */
	gint64 min, max;
	bool masters_only;  /* neither offered to slaves nor taken from them */
	bool terminal_only; /* likewise for all but the command line */
} Param;

typedef enum {
	EFFECT_WRITES = 1 << 0,	  /* changes files or jobs */
	EFFECT_DESTROYS = 1 << 1, /* may replace what was there */
	EFFECT_NETWORK = 1 << 2,  /* reaches other hosts */
	EFFECT_WAITS =
		1 << 3, /* may take long: its transport streams progress and heeds cancelling */
	EFFECT_STEERS = 1 << 4,	  /* starts or controls jobs, so that no slave ever gets it */
	EFFECT_UNCAPPED = 1 << 5, /* a master gets its output whole */
	EFFECT_SITES = 1 << 6, /* works on a site, so that it is listed only where one is granted */
	EFFECT_RELEASES = 1 << 7, /* publishes, so that no slave ever gets it */
} Effect;

#define EFFECTS_OF_MASTERS (EFFECT_STEERS | EFFECT_RELEASES)

typedef struct Tool Tool;
typedef struct Toolbox Toolbox;

struct ConfigChange;

/* The long-lived parts that handlers share. Each is thread-safe. */
typedef struct Services {
	Events *events;
	struct Storage *storage;
	struct Usage *usage;
	struct Queue *queue;
	struct Indexes *indexes;
	struct Upstreams *upstreams;
	struct Team *team;

	/* Reads the configuration and the modules again, and says what it found. */
	bool (*reload)(void *gateway, GString *report, GError **error);
	void *gateway;

	/* Those of tools/settings.h, which checks against the list of all tools. */
	Config *(*load_settings)(const char *path, GError **error);
	Config *(*change_settings)(const char *path, const struct Services *services,
				   const struct ConfigChange *change, GError **error);
} Services;

/* The waiting end of a call from an MCP client or the command line. */
typedef struct {
	int wait_seconds; /* how long the call may be held */
	bool wants_task;  /* it takes a job as an MCP task: return as soon as there is one */
	/* Sets the text of the coming progress notifications. May be NULL. */
	void (*progress)(void *data, const char *text);
	void *data;
	const char *name;	/* what the client calls itself; may be NULL */
	const char *connection; /* tells it from other clients, and is secret; may be NULL */
	gsize args_bytes;	/* how long its arguments were as it sent them */

	/*
	 * The arguments, as a JSON object's text, of a call that the client's side relays to
	 * another server itself. The gate checks them in place. NULL for other calls.
	 */
	GString *relayed;

	/*
	 * Set when a subcommand calls, which must not read its facts from prose: an object for the
	 * handler to add them to. They are masked, but not capped. NULL for all other callers.
	 */
	json_object *facts;
	bool is_watching; /* it looks at an open job many times a second, which is not counted */

	GError **failure; /* if set, the gate puts the error of a call there, not yet masked */

	/* Filled by a handler that acts for a work session: */
	char session[48];

	/* Filled by a handler that starts or reports one job: */
	struct {
		char id[16];
		const char *state;	 /* static, as in receipts */
		gint64 created, updated; /* Unix seconds */
		bool is_repeat;		 /* an earlier, equal request started it */
	} job;
} Client;

/* The job behind a call from a slave. */
typedef struct {
	const char *job, *session; /* their ids; `session` may be NULL */
	Seen *seen;
	GHashTable *counts; /* tool name to calls so far, as pointers; the gate counts */
	int max_calls, max_calls_per_tool;
	/*
	 * A tool that changes a file calls this in place of cage_replace(), so that the job can ask
	 * a person, and store its intent and the undo data, first.
	 */
	bool (*replace)(void *data, const CageFile *file, GBytes *bytes, GError **error);
	void *data;
	bool was_declined; /* a person said no to the last call; the gate notes it */
} JobContext;

/* All that a handler may know. Exactly one of `client` and `job context` is set. */
typedef struct {
	const Config *config;
	const Toolbox *toolbox;
	const Services *services;
	const Caller *caller;
	const Cage *cage;     /* the caller's; for a slave, started in its job's directory */
	Strings tools;	      /* the names that this call may run */
	GCancellable *cancel; /* may be NULL */
	gsize output_limit; /* bytes; a handler that can page stays within it and says how to go on
			     */
	Client *client;
	JobContext *job_context;
	const Tool *tool; /* the row that runs; the gate sets it */
} Call;

struct Tool {
	const char *name;
	const char *doc;     /* for masters */
	const char *brief;   /* for slaves, whose context is small */
	const char *aliases; /* what models also call it, separated by spaces */
	const Param *params; /* ends with an empty row */
	Effect effects;

	/*
	 * `args` has passed the row's check: canonical names, the types above, no NUL in a string,
	 * nothing null. Appends its text to `out`, or fails with a message that a model can act on.
	 * Runs on many threads at once.
	 */
	bool (*run)(const Call *call, json_object *args, GString *out, GError **error);

	/* Whether it can work under this configuration; if not, it is not listed. NULL: always. */
	bool (*available)(const Config *config);

	/* Of a row that is made at run time: */
	const void *data; /* its handler's own */

	/* Of another server's tool, which checks its own arguments and has no `params`: */
	const char *schema;	   /* of its input, as JSON text */
	const char *simple_schema; /* the same after schema_simplify() */
	const char *listing;	   /* its whole entry in tools/list */
};

/* The tools of one file, or of one upstream. The configuration names them together as "@NAME". */
typedef struct {
	const char *name;
	const Tool *tools; /* ends with an empty row */
} Module;
