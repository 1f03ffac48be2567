/*
 * A conversation with a slave, as a state machine: it decides what to ask, what a reply means and
 * when to give up. It neither waits for a server nor stores anything. Its job does both between
 * steps, so that a job can stop, pause or die at any step and go on later. Belongs to one thread.
 */
#pragma once

#include "model/ask/model.h"
#include "model/profile.h"
#include "runners/progress.h"
#include "toolbox/gate.h"

/* Stored as numbers: never renumber. */
typedef enum {
	STEP_ASK = 0,	   /* next: agent_ask(), then agent_hear() */
	STEP_CALL = 1,	   /* next: agent_call() */
	STEP_ANSWERED = 2, /* the model says that it is finished */
	STEP_STOPPED = 3,  /* a guard ended it */
} Step;

/* What the guards count. It starts anew when a person or the master restarts the job. */
typedef struct {
	int bad, bare, reasoning, repeats; /* rounds of each kind in a row */
	int overflows;			   /* likewise, requests that the server found too long */
	GStrv rounds;			   /* digests of recent rounds of calls */
	GStrv results;			   /* likewise, of single results */
	char *counts;			   /* JSON: calls so far by tool */
	GStrv spent;			   /* the budgets that the model knows to be used up */
	bool hurried;
} Tally;

/* The round whose calls are running. */
typedef struct {
	char *digest;	/* of its calls and results so far */
	char *disk;	/* Agent.disk when it began */
	bool ran;	/* some call passed the gate */
	bool waited;	/* some call waits on purpose */
	bool commanded; /* some call ran a command */
	bool failed;	/* some call did */
	bool invalid;	/* some call had arguments that its tool does not take */
	bool news;	/* some call gave a result that the model did not have */
	bool reread;	/* some call gave one that it had */
	char *note;	/* what to say after the results, of calls that did not run */
	char *over;	/* a tool that it called past its budget */
} Round;

/* All that must survive a restart, beside the messages. */
typedef struct {
	int step;
	GStrv tools;
	GStrv offered;	   /* those of `tools` that the model is shown */
	bool picking;	   /* the model was asked to name a tool */
	bool must_call;	   /* the next reply is to be a call */
	bool must_write;   /* and of a tool that writes */
	bool change_due;   /* the job has demanded a change, and none has come since */
	bool asked_to_act; /* see doubt_inaction() */
	char *doubted;	   /* JSON: see doubt.h */
	int failed_with;   /* how many tools were on offer when it returned nothing */
	bool no_reasoning;
	bool tried_change; /* it has called `write` or `edit`, with or without success */
	bool had_effect;   /* a tool that changes anything has succeeded */
	char *seen;
	double token_factor; /* reported over estimated prompt tokens; 0 until known */
	int learnt_context;  /* from an overflow error; 0 when there was none */
	double round_seconds;
	char *reason, *detail; /* of STEP_STOPPED */
	Tally tally;
	Round round;
} AgentState;

extern const Record agent_state_record;

typedef struct {
	/* Set by the job, and borrowed: */
	const char *id; /* for the gateway's log */
	AgentState *state;
	Progress *progress;
	const SlaveConfig *slave;
	Profile *profile;	/* updated with what the conversation shows */
	Call call;		/* for the slave's tools; agent_open() adds the job context */
	JobContext job_context; /* the job sets `replace` and `data` */
	const char *reasoning;
	int max_tokens, timeout_seconds;
	bool must_change;   /* words alone cannot finish the job */
	int context_tokens; /* 0 when unknown */
	GString *log;	    /* gets the job's own log */

	/* Kept current by the job, and freed by agent_close(): */
	GStrv changed;	   /* the files that it has changed */
	char *disk;	   /* a digest of their content */
	bool ran_commands; /* which may have changed more than `changed` knows */
	const char *rules; /* as in Brief */
	char *reminder;	   /* what a hand-over must say beside the task; may be NULL */

	GPtrArray *messages;
	guint stored;	    /* so many of the messages are unchanged since the job stored them */
	GArray *loads;	    /* window.c: how much each of the first messages weighs */
	GPtrArray *printed; /* as in Question */

	GArray *offers;	       /* ToolOffer, of the last question */
	GArray *forms;	       /* likewise */
	GStrv choices;	       /* likewise */
	bool short_of_time;    /* likewise: its reasoning was limited by the time left */
	Message *aside;	       /* likewise: its last message, if that is no part of `messages` */
	GPtrArray *with_aside; /* likewise: `messages` and that */
	GStrv verbatim;	       /* the running round's arguments, before masking */
} Agent;

/* Readies an agent whose borrowed parts are set. Takes `messages`, which may be empty. */
void agent_open(Agent *agent, GPtrArray *messages);
void agent_close(Agent *agent);

/* Fails with ERR_OVERFLOW when the task and `extra`, with no more, leave no room to work. */
bool agent_check_fit(Agent *agent, const char *extra, GError **error);

/*
 * The content of `files` (see runners/spec.h) as far as it fits, for a message. It counts as
 * seen. `cut` gets the names of those that are not shown whole.
 */
char *agent_attach(Agent *agent, Strings files, GStrv *cut);

/* Starts the conversation: `before`, the task, `after`. Either may be empty. */
void agent_begin(Agent *agent, const char *before, const char *after);

/*
 * Makes room in the context, and fills in all of `question` that is the conversation's business;
 * it holds until the next step. Returns false when a guard stopped the agent instead.
 */
bool agent_ask(Agent *agent, Question *question);

void agent_hear(Agent *agent, const Reply *reply);

/* The server refused the last question as too long; `context_tokens` is 0 unless it said more. */
void agent_overflow(Agent *agent, int context_tokens);

/*
 * Runs the next call, or takes `result` for it when that is not NULL. A call during which the job
 * is cancelled stays the next one.
 */
void agent_call(Agent *agent, const char *result);

/* Says something before the next question. With `must_call`, a change is due: words will not do. */
void agent_tell(Agent *agent, const char *text, bool must_call);

/* Adds to the task, between rounds. `attached` is from agent_attach(), or empty. */
void agent_amend(Agent *agent, const char *text, const char *attached);

/* Gives the guards a new start after the job had ended; `afresh` empties the conversation. */
void agent_restart(Agent *agent, bool afresh);

/* What is left of the job's running time, and whether that is used up. */
double agent_seconds_left(const Agent *agent);
