/* What a model is asked in one round, and what it replies. */
#pragma once

#include "model/fault.h"
#include "model/message.h"
#include "model/target.h"
#include <gio/gio.h>

typedef struct {
	const char *name, *description;
	const char *schema; /* JSON Schema of the parameters, as text */
} ToolOffer;

/* How a round is going. Counts are estimates while it runs. */
typedef struct {
	int prompt_percent;    /* -1 when the server does not tell */
	int tokens;	       /* generated so far */
	bool reasoning;	       /* whether the latest of them were reasoning */
	double silent_seconds; /* since the last token, or since the request when there was none */
	const struct Draft *draft; /* for model/ask/preview.h */
} Pulse;

typedef struct {
	const Target *target;
	GPtrArray *messages; /* Message; only the first may be a system message */
	/* Unless NULL, keeps the text of each message for the next question to this target. Whoever
	 * changes a message cuts it off there. */
	GPtrArray *printed;
	const ToolOffer *tools;
	guint tool_count;
	bool must_call; /* demand a call, where the server can enforce that */
	const ToolOffer
		*forms; /* with `must_call`: one of these calls and nothing else, likewise */
	guint form_count;
	Strings choices; /* demand that the whole reply be one of these words, likewise */

	/* What the reply is to begin with; may be NULL. It takes reasoning "off" and a server that
	 * allows it. The content then holds it once; otherwise it is the model's own reply. */
	const char *opening;
	/* The content is code: it stays verbatim, may repeat itself as files do, and holds a call
	 * only as model/calls/code.h says. */
	bool is_code;

	bool wants_odds; /* see Reply.odds */
	int seed;	 /* 0 for none */
	int max_tokens;
	int max_reasoning_tokens;     /* a server may end it sooner; else REPLY_OVERTHINKING */
	const char *reasoning;	      /* a level, as in SlaveConfig */
	const char *reasoning_switch; /* as in Profile; NULL sends all that can do no harm */
	double temperature, top_p;    /* negative: a default that suits the server */
	const char *extra;	      /* a JSON object laid over the request; may be NULL */
	int silence_seconds; /* without a byte, after which a server that shows no sign of work
				fails */

	/* Whether a name found in bare text means a tool, so that it is a call and not an answer.
	 */
	bool (*is_tool)(void *data, const char *name);
	/* Asked whenever the content, with the opening and without reasoning, gains a line end.
	 * Returning true hangs up, and what has come is the answer. May be NULL. */
	bool (*is_complete)(void *data, const char *content);
	/* Runs about every 250 ms on the calling thread. Returning false fails with ERR_CANCELLED.
	 */
	bool (*on_pulse)(void *data, const Pulse *pulse);
	void *data;
	GCancellable *cancel;
} Question;

typedef enum {
	REPLY_CALLS,	    /* message->calls are whole and meant; the only verdict that has any */
	REPLY_ANSWER,	    /* message->content is the whole answer */
	REPLY_REASONING,    /* reasoning and nothing else */
	REPLY_EMPTY,	    /* nothing at all */
	REPLY_TRUNCATED,    /* cut off at max_tokens */
	REPLY_GARBLED,	    /* an attempt at a call that we, or the server, cannot read */
	REPLY_REPEATING,    /* stopped by us: the stream repeated itself */
	REPLY_OVERTHINKING, /* stopped by us: too much reasoning */
} Verdict;

typedef struct {
	Verdict verdict;
	Message *message; /* valid UTF-8 without NULs; never NULL after a success */
	/* With REPLY_ANSWER or REPLY_REASONING, when the text has calls that may be meant or only
	 * shown: `message` as it reads if they are meant. Else NULL. */
	Message *doubtful;
	Fault fault;	   /* the calls that cannot be read, also beside whole ones */
	char *model;	   /* that really answered */
	int prompt_tokens; /* as reported; 0 when not */
	int cached_tokens; /* as reported; 0 when not */
	int tokens;	   /* generated: as reported, else estimated */
	double first_token_seconds, seconds;
	GArray *odds; /* TokenOdds, if they were wanted and the server tells them; may be NULL */
	int retry_after_seconds; /* with ERR_UNAVAILABLE, when the server said so */
	int context_tokens;	 /* with ERR_OVERFLOW, when the server said so */
} Reply;

void reply_clear(Reply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reply, reply_clear)
