/*
 * A runner turns a task into changes and an answer, one step at a time. It knows nothing of the
 * queue, of the check or of other attempts. Its job stores it between two steps, so a pause, a
 * cancellation and a crash are all the same to it: the next step does not come. Belongs to one
 * thread.
 */
#pragma once

#include "code/patch.h"
#include "model/ask/model.h"
#include "model/profile.h"
#include "runners/progress.h"
#include "runners/scope.h"
#include "toolbox/tool.h"
#include "workspace/change.h"

typedef enum {
	ASK_REPLIED,
	ASK_TOO_LONG, /* the server refused the request for its size */
	ASK_LATER,    /* there is no reply, and the job has seen to the cause */
} Asked;

/* What the caller wants, beside the task. Any member may be NULL. */
typedef struct {
	const char *earlier; /* the receipt of the job that this one follows, as a paragraph */
	const char *rules;   /* the start of the project's AGENTS.md, as a paragraph */
	Strings files;	     /* to be shown, as runners/spec.h has them */
	const Scope *scope;  /* what may change; NULL for all that can be written */
	Strings edit;	     /* the same as the caller wrote it */
	const char *check;
	const char *failure; /* the check's output as the attempt begins; NULL unless it fails */
	const char *summary; /* the useful lines of that */
	bool is_item;	     /* of `each`, whose task is about all of its file */

	/* Of a reading: */
	Span input;			  /* to be read beside the files */
	const char *input_name, *command; /* the latter, if the input is its output */
	bool whole;			  /* the question is about all of it */
	const char *site; /* whose items or types `files` names; without those, all of it is read */
	int source_tokens; /* how much is to be read; 0 leaves that to the runner */
} Brief;

/* How one attempt differs from the others. */
typedef struct {
	int turn;    /* attempts at the same failure begin at different places, by this number */
	int seed;    /* 0 for the model's likeliest reply; else a free sample */
	bool wide;   /* show more of the code */
	bool reason; /* let the model think first */
	bool last;   /* no attempt follows, so a reply that is of no use is worth a correction */
} Variation;

/* The temperature of a free sample. */
#define RUNNER_FREE_TEMPERATURE 0.9

typedef struct AcpHooks AcpHooks;

/* What a job gives its runners. All is borrowed. */
typedef struct {
	const char *id; /* for the gateway's log */
	const SlaveConfig *slave;
	Call call;	    /* with the workspace's cage, and the tools that the job may use */
	JobContext context; /* its `replace` is the way to change a file */
	Progress *progress;
	Profile *profile;
	GString *log;
	const char *reasoning;
	int max_tokens, timeout_seconds;

	/* For an outside agent: */
	const AcpHooks *agent;
	const Caller *master;	 /* who it is to its tools, if it is a master; else NULL */
	const Cage *master_cage; /* the user's files as they are, which a master works on */

	/* Kept current by the job: */
	Brief brief;
	Variation variation;
	const Changes *changes;
	bool ran_commands;
	int context_tokens; /* 0 when unknown */

	/*
	 * Asks the model, and fills the zeroed `reply`. It sets the question's target and its
	 * callbacks. `end` may be NULL.
	 */
	Asked (*ask)(void *data, Question *question, const PatchEnd *end, Reply *reply);
	void (*warn)(void *data, const char *text);
	void *data;
} RunnerHost;

typedef enum {
	RUNNER_READY,	 /* between two rounds */
	RUNNER_BUSY,	 /* within a round, which nothing should come between */
	RUNNER_FINISHED, /* it takes the task for done */
	RUNNER_STOPPED,	 /* it gave up */
} RunnerState;

typedef struct {
	RunnerState state;
	const char *reason, *detail; /* of RUNNER_STOPPED, for a receipt */
	bool tried_change;	     /* to a file, with or without success */
	bool had_effect;	     /* a tool that changes anything has succeeded */
} RunnerStatus;

/* The messages of a runner, for its job to store. */
typedef struct {
	GPtrArray *messages;
	guint *stored; /* so many of them are unchanged since they were stored */
} Conversation;

typedef struct Runner Runner;

typedef struct {
	/* Takes `messages`, which are empty for a new attempt. `state` is stored with the job. */
	Runner *(*open)(RunnerHost *host, void *state, GPtrArray *messages);
	void (*close)(Runner *runner);
	RunnerStatus (*status)(const Runner *runner);
	Conversation (*conversation)(Runner *runner);

	/* One request or one call. `recalled` stands in for the result of a call, unless NULL. */
	void (*step)(Runner *runner, const char *recalled);

	/* The master has added `text` to the task, and `files` to be shown. */
	void (*amend)(Runner *runner, const char *text, Strings files);

	/* These may be NULL: */

	/* What the gateway has found. With `must_act`, words alone will not do as a reply. */
	void (*tell)(Runner *runner, const char *text, bool must_act);
	/*
	 * Without asking the model, writes its next best guess at the change, on the files as they
	 * were when the attempt began. Returns a phrase on what that is; NULL when none is left.
	 */
	char *(*vary)(Runner *runner);
	/* The job had ended, and goes on with new allowances. */
	void (*restart)(Runner *runner);
	/* The host's changes or its model are no longer the same. */
	void (*refresh)(Runner *runner, bool model_changed);
} RunnerType;

/* The first member of each runner's own struct. */
struct Runner {
	const RunnerType *type;
	RunnerHost *host;
};

/* What is left of the job's running time. */
static inline double runner_seconds_left(const RunnerHost *host)
{
	return host->timeout_seconds - (host->progress->seconds - host->progress->first_second);
}
