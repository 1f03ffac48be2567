/* Watching a job from a terminal until it ends, and answering its questions. */
#pragma once

#include "cli/client/gateway_link.h"

/* How a job ended, beside 0 for done and 1 for any other failure. */
#define EXIT_CHECK_FAILED 3
#define EXIT_CANCELLED 130

typedef enum {
	FOLLOW_WATCHING = 0,
	FOLLOW_OWN = 1 << 0,	 /* Ctrl-C cancels the job, where it would only stop the watching */
	FOLLOW_QUIETLY = 1 << 1, /* without the log */
} FollowFlags;

/* Prints the job's log as it grows, then its receipt, and returns the exit status. */
int follow_job(GatewayLink *link, const char *id, FollowFlags flags);

/*
 * Calls a tool that starts a job, and returns its id. It runs in the background, so that it queues
 * behind others and survives a restart of the gateway.
 */
char *follow_submit(GatewayLink *link, const char *tool, json_object *args, GError **error);

/* What the gateway says of a job: `text` for the person, and `facts` for this program. */
typedef struct {
	char *text;
	json_object *facts; /* from report_note() and page_add_facts() */
} JobReport;

void job_report_clear(JobReport *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobReport, job_report_clear)

bool job_report_says(const JobReport *report, const char *fact, const char *value);

/* These fill the zeroed `report`, also for a job that has failed. `text` may be NULL. */
bool follow_fetch(GatewayLink *link, const char *id, const char *show, gsize offset,
		  JobReport *report, GError **error);
bool follow_control(GatewayLink *link, const char *id, const char *action, const char *text,
		    JobReport *report, GError **error);

/* Prints what `show` names, such as "log", from `*offset` on, and moves `*offset` to its end. */
bool follow_print(GatewayLink *link, const char *id, const char *show, gsize *offset,
		  GError **error);

/* Takes one of job_control's actions, prints the report, and returns the exit status. */
int follow_act(GatewayLink *link, const char *id, const char *action, const char *text);

/* The exit status that the job's state stands for; -1 while it has not ended. */
int follow_exit_status(const JobReport *report);
