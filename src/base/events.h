/* The one bus on which news travels upward. Thread-safe. */
#pragma once

#include <glib.h>

typedef struct Events Events;

typedef enum {
	EVENT_JOB,	  /* a job was stored or steered */
	EVENT_JOB_ENDED,  /* `text` is the head and the gist of its receipt */
	EVENT_JOB_ROUND,  /* a model replied; see `round` */
	EVENT_JOB_STREAM, /* `text` is more of the reply's part `outcome`; NULL ends the round */
	EVENT_JOB_RECORD, /* the master added to the job's journal */
	EVENT_MESSAGE,	  /* a message came or changed its state */
	EVENT_SESSION,	  /* a session was opened, changed or closed */
	EVENT_CONFIG,	  /* another configuration is in force */
	EVENT_TOOLS,	  /* the catalogue of tools changed */
	EVENT_UPSTREAM,	  /* an upstream's health changed */
	EVENT_ERROR,	  /* `text` says what went wrong with `subject` */
} EventKind;

/* What a job that has ended was good for. */
typedef struct {
	const char *kind;     /* static; NULL when no model worked in it */
	int tried, succeeded; /* its files with `each`; else the job itself */
	double seconds;
	gint64 spared; /* an estimate of the tokens that a master would have paid for its result */
} JobWorth;

/* Its strings are masked, and last only as long as the call that hands it over. */
typedef struct {
	EventKind kind;
	const char *subject; /* the id or name of what it is about; may be NULL */
	const char *user;    /* whose that is; NULL for what belongs to the gateway */
	const char *text;    /* may be NULL */
	const char *outcome; /* a job's end or a reply's part */
	const char *reason;  /* of a job's end, as in its receipt; may be NULL */
	struct {
		int read, cached, written; /* tokens; `cached` is a part of `read` */
		double seconds;
	} round;
	JobWorth worth; /* of a job's end */
} Event;

/* Runs on the publisher's thread, which may hold locks: it only takes note, and never publishes. */
typedef void (*EventListener)(void *data, const Event *event);

Events *events_new(void);
void events_free(Events *events);

void events_listen(Events *events, EventListener listener, void *data);

/* Once this returns, no listener runs with `data` any more. */
void events_leave(Events *events, void *data);

void events_publish(Events *events, const Event *event);
