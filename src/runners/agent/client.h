/*
 * A client of the Agent Client Protocol, version 1: one process of an agent, and one thread in it.
 * Whenever it waits for the agent, it also serves the agent's endpoint and answers its requests.
 * Belongs to one thread.
 */
#pragma once

#include "mcp/rpc.h"
#include "runners/agent/endpoint.h"
#include "runners/agent/process.h"

/* Something that the agent would do with a tool of its own. */
typedef struct {
	char *kind; /* "read", "edit", "execute" and so on, as the protocol has them; may be NULL */
	char *title, *input; /* may be NULL */
	GStrv paths;
} AcpDeed;

/* All is borrowed. Any callback may be NULL. */
typedef struct {
	AcpLaunch launch;
	const AcpTools *tools; /* NULL for none */
	int start_seconds;

	/* Asked several times a second. False gives up what is being waited for. */
	bool (*may_go_on)(void *data);
	/* Asked as often during a turn. It may steer, and false cancels the turn. */
	bool (*tend)(void *data);
	bool (*permit)(void *data, const AcpDeed *deed);
	/* Gets a line for the job's log. */
	void (*log)(void *data, const char *line);
	void *data;
} AcpSetup;

/* What kind of failure the last error was. */
typedef enum {
	ACP_FAULT_OTHER,
	ACP_FAULT_DIED,
	ACP_FAULT_LOGIN,
	ACP_FAULT_MODEL,
	ACP_FAULT_QUOTA,
} AcpFault;

typedef struct {
	AcpSetup setup;
	AcpFault fault;
	gint64 resets_at; /* of ACP_FAULT_QUOTA, in Unix time; 0 when the agent did not say */

	char *title; /* the agent's name and version; may be NULL */
	bool can_steer, can_resume, can_load;

	/* Of the thread: */
	char *thread;
	char *settings; /* the agent's answer to opening it, as JSON text */
	char *options;	/* its `configOptions` as they are now, likewise; may be NULL */
	char *model;	/* that the agent says it uses; may be NULL */
	int used, size; /* tokens of its context; 0 until the agent tells */

	/* Of the turn: */
	GString *said;	  /* since its last use of a tool */
	bool has_stirred; /* it has shown that it works on the prompt */
	bool has_failed;  /* so `said` is an error, however the turn ends */
	int deeds;	  /* how often it has used a tool */

	/* For client.c, updates.c and thread.c alone: */
	AcpProcess *process;
	AcpEndpoint *endpoint;
	int last_id;
	GHashTable *replies; /* a request's id to the whole response */
	GHashTable *calls;   /* the id of a call under way to its AcpDeed */
	GError *broken;	     /* why nothing more can be said to it */
	gint64 heard;	     /* on the monotonic clock */
	bool in_turn, is_cancelled;
} AcpClient;

/* ---- client.c ---- */

AcpClient *acp_client_new(const AcpSetup *setup);

/* Starts the process, and greets it. */
bool acp_client_start(AcpClient *client, GError **error);

/* Returns when the process has ended. */
void acp_client_free(AcpClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AcpClient, acp_client_free)

/* `params` is JSON text. Returns the request's id. */
int acp_client_send(AcpClient *client, const char *method, const char *params);
void acp_client_notify(AcpClient *client, const char *method, const char *params);

/* Waits a moment, and deals with all that comes. False when the agent is gone or makes no sense. */
bool acp_client_pump(AcpClient *client, GError **error);

bool acp_client_has_reply(const AcpClient *client, int id);

/* The result of a request that has its reply, as JSON text. */
char *acp_client_take_reply(AcpClient *client, int id, GError **error);

/* All of that for a request that should not take long. */
char *acp_client_call(AcpClient *client, const char *method, const char *params, GError **error);

/* Sets an error that names the agent, and `fault`. Returns false. */
bool acp_client_fail(AcpClient *client, AcpFault fault, GError **error, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

/* ---- updates.c: what the agent says unasked ---- */

GHashTable *acp_new_calls(void);
void acp_take_update(AcpClient *client, Raw update);

/* Appends the members of the answer to `session/request_permission`. */
void acp_answer_permission(AcpClient *client, Raw params, GString *out);

/* Takes the `configOptions` of `outer`, if it has any. */
void acp_take_options(AcpClient *client, Raw outer);

/* The first of those in a category. */
Raw acp_find_option(const AcpClient *client, const char *category);

/* ---- thread.c ---- */

/* Goes on with the thread `id`. False without an error when the agent cannot, or has lost it. */
bool acp_thread_resume(AcpClient *client, const char *id, GError **error);

/* Opens a new one, which takes the place of any other. */
bool acp_thread_open(AcpClient *client, GError **error);

/* Sets its mode, model and level of reasoning. `model` may be NULL. */
bool acp_thread_configure(AcpClient *client, const char *model, const char *reasoning,
			  GError **error);

/* ---- turn.c ---- */

typedef struct {
	char *stop_reason; /* "end_turn", "cancelled" and so on */
	bool was_cut;	   /* it was we who cancelled it */
	gint64 read, written;
	double seconds;
} AcpTurn;

void acp_turn_clear(AcpTurn *turn);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AcpTurn, acp_turn_clear)

/* Sends a prompt, waits for the end of the turn, and fills the zeroed `turn`. */
bool acp_turn_take(AcpClient *client, const char *prompt, AcpTurn *turn, GError **error);

/* Adds `text` to the turn under way. Returns whether the agent has taken it. Starts no turn. */
bool acp_turn_steer(AcpClient *client, const char *text);
