#include "cli/client/follow.h"

#include <signal.h>
#include <stdlib.h>

#include "base/error.h"
#include "cli/cli.h"
#include "cli/client/screen.h"

#define MAX_RECONNECTS 20

static volatile sig_atomic_t interrupted;

void job_report_clear(JobReport *report)
{
	g_clear_pointer(&report->text, g_free);
	g_clear_pointer(&report->facts, json_object_put);
}

bool job_report_says(const JobReport *report, const char *fact, const char *value)
{
	return g_strcmp0(json_get_string(report->facts, fact), value) == 0;
}

/* What a failed job has to show comes as the tool's error, and is a report all the same. */
static bool call(GatewayLink *link, const char *tool, json_object *args, JobReport *report,
		 GError **error)
{
	const char *shown = json_get_string(args, "show") ?: "receipt";
	g_autoptr(GError) problem = NULL;

	report->text = gateway_link_call(link, tool, args, &(LinkWatch){ .facts = &report->facts },
					 &problem);
	if (problem && !job_report_says(report, "report", shown)) {
		g_propagate_error(error, g_steal_pointer(&problem));
		return false;
	}
	if (problem)
		report->text = g_strdup(problem->message);
	return true;
}

/* A gateway outlives the upgrade of its program. */
static bool check_facts(const JobReport *report, GError **error)
{
	return report->facts ||
	       error_set(error, ERR_CONFLICT,
			 "the running gateway is older than this program, which cannot follow its "
			 "jobs; restart it as 'geselle doctor' says, and see 'geselle jobs'");
}

char *follow_submit(GatewayLink *link, const char *tool, json_object *args, GError **error)
{
	g_auto(JobReport) report = { 0 };

	json_set_bool(args, "background", true);
	if (!call(link, tool, args, &report, error) || !check_facts(&report, error))
		return NULL;
	return g_strdup(json_get_string(report.facts, "job"));
}

bool follow_fetch(GatewayLink *link, const char *id, const char *show, gsize offset,
		  JobReport *report, GError **error)
{
	g_autoptr(json_object) args = json_object_new_object();

	json_set_string(args, "job_id", id);
	json_set_string(args, "show", show);
	json_set_int(args, "wait_seconds", 0);
	json_set_int(args, "offset", offset);
	return call(link, "job_result", args, report, error) && check_facts(report, error);
}

bool follow_control(GatewayLink *link, const char *id, const char *action, const char *text,
		    JobReport *report, GError **error)
{
	g_autoptr(json_object) args = json_object_new_object();

	json_set_string(args, "job_id", id);
	json_set_string(args, "action", action);
	json_set_string(args, "text", text);
	return call(link, "job_control", args, report, error);
}

bool follow_print(GatewayLink *link, const char *id, const char *show, gsize *offset,
		  GError **error)
{
	g_auto(JobReport) report = { 0 };

	if (!follow_fetch(link, id, show, *offset, &report, error))
		return false;
	screen_print(json_get_string(report.facts, "text") ?: report.text);
	*offset = MAX(*offset, (gsize)json_get_int(report.facts, "end", 0));
	return true;
}

int follow_act(GatewayLink *link, const char *id, const char *action, const char *text)
{
	g_auto(JobReport) report = { 0 };
	g_autoptr(GError) error = NULL;

	if (!follow_control(link, id, action, text, &report, &error))
		return cli_fail(EXIT_FAILURE, "%s", error->message);
	screen_print(report.text);
	return EXIT_SUCCESS;
}

int follow_exit_status(const JobReport *report)
{
	if (job_report_says(report, "state", "done"))
		return EXIT_SUCCESS;
	if (job_report_says(report, "state", "failed"))
		return job_report_says(report, "reason", "check_failed") ? EXIT_CHECK_FAILED
									 : EXIT_FAILURE;
	return job_report_says(report, "state", "cancelled") ? EXIT_CANCELLED : -1;
}

/* An empty line asks again, so that a key pressed earlier allows nothing. */
static bool ask_person(GatewayLink *link, const char *id, int number, GError **error)
{
	g_autoptr(GError) refusal = NULL;
	g_auto(JobReport) report = { 0 };
	g_autofree char *line = NULL, *answer = NULL;

	while (text_is_blank(line)) {
		text_take(&line, screen_ask("Allow? y, n, or what to do instead: "));
		if (line)
			continue;
		fputs(interrupted ? "\n"
				  : "\nno answer can be read; use --yes to allow everything\n",
		      stderr);
		interrupted = true;
		return true;
	}
	answer = g_strdup_printf("q%d %s", number, line);
	if (follow_control(link, id, "confirm", answer, &report, &refusal))
		return true;
	/* Somebody else may have answered meanwhile. */
	if (error_is(refusal, ERR_FAILED)) {
		fprintf(stderr, "%s\n", refusal->message);
		return true;
	}
	g_propagate_error(error, g_steal_pointer(&refusal));
	return false;
}

/* One look at the job. Sets `status` once it has ended. Without `offset`, no log is shown. */
static bool look(GatewayLink *link, const char *id, gsize *offset, int *status, GError **error)
{
	g_auto(JobReport) receipt = { 0 };
	const char *activity;
	int question;

	/* The log is read second, so that it holds the question's diff and the last round. */
	if (!follow_fetch(link, id, "receipt", 0, &receipt, error) ||
	    (offset && !follow_print(link, id, "log", offset, error)))
		return false;
	*status = follow_exit_status(&receipt);
	if (*status >= 0) {
		screen_print(offset ? "\n" : "");
		screen_print(receipt.text);
		return true;
	}
	activity = json_get_string(receipt.facts, "activity");
	question = (int)json_get_int(receipt.facts, "question", 0);
	if (question && !activity)
		return ask_person(link, id, question, error);
	screen_status(activity ? activity : "paused");
	g_usleep(G_USEC_PER_SEC / 5);
	return true;
}

static void note_signal(int number)
{
	interrupted = true;
}

static void catch_signals(void)
{
	/* Without SA_RESTART, so that a question is interrupted too. A second Ctrl-C ends us. */
	struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESETHAND };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGHUP, &action, NULL);
}

int follow_job(GatewayLink *link, const char *id, FollowFlags flags)
{
	int status = -1, failures = 0;
	gsize offset = 0;

	catch_signals();
	while (status < 0) {
		g_auto(JobReport) cancelled = { 0 };
		g_autoptr(GError) error = NULL;

		if (interrupted && !(flags & FOLLOW_OWN)) {
			screen_status("");
			return EXIT_CANCELLED;
		}
		if (interrupted)
			follow_control(link, id, "cancel", NULL, &cancelled, NULL);
		failures = look(link, id, flags & FOLLOW_QUIETLY ? NULL : &offset, &status, &error)
				   ? 0
				   : failures + 1;
		if (error && (!error_is(error, ERR_UNAVAILABLE) || failures > MAX_RECONNECTS))
			return cli_fail(EXIT_FAILURE, "%s", error->message);
	}
	return status;
}
