#include "cli/client/follow.h"

#include <signal.h>
#include <stdlib.h>

#include "base/error.h"
#include "cli/cli.h"
#include "cli/client/screen.h"

#define MAX_RECONNECTS 20

static volatile sig_atomic_t interrupted;

char *follow_call(GatewayLink *link, const char *tool, json_object *args, GError **error)
{
	g_autoptr(GError) problem = NULL;
	char *text = gateway_link_call(link, tool, args, NULL, &problem);

	if (text)
		return text;
	if (error_is(problem, ERR_FAILED) &&
	    g_regex_match_simple("^job \\w+: ", problem->message, G_REGEX_RAW, 0))
		return g_strdup(problem->message);
	g_propagate_error(error, g_steal_pointer(&problem));
	return NULL;
}

char *follow_submit(GatewayLink *link, const char *tool, json_object *args, GError **error)
{
	g_autofree char *receipt = NULL;

	json_set_bool(args, "background", true);
	receipt = follow_call(link, tool, args, error);
	return receipt ? g_strndup(receipt + strlen("job "), strcspn(receipt, ":") - strlen("job "))
		       : NULL;
}

static char *fetch(GatewayLink *link, const char *id, const char *show, gsize offset,
		   GError **error)
{
	g_autoptr(json_object) args = json_object_new_object();

	json_set_string(args, "job_id", id);
	json_set_string(args, "show", show);
	json_set_int(args, "wait_seconds", 0);
	json_set_int(args, "offset", offset);
	return follow_call(link, "job_result", args, error);
}

char *follow_receipt(GatewayLink *link, const char *id, GError **error)
{
	return fetch(link, id, "receipt", 0, error);
}

char *follow_control(GatewayLink *link, const char *id, const char *action, const char *text,
		     GError **error)
{
	g_autoptr(json_object) args = json_object_new_object();

	json_set_string(args, "job_id", id);
	json_set_string(args, "action", action);
	json_set_string(args, "text", text);
	return follow_call(link, "job_control", args, error);
}

/* Appends the pages to `into`, or prints them if that is NULL. */
static bool turn_pages(GatewayLink *link, const char *id, const char *show, gsize *offset,
		       GString *into, GError **error)
{
	for (bool more = true; more;) {
		g_autofree char *page = fetch(link, id, show, *offset, error);
		g_auto(GStrv) parts = NULL;
		const char *body;
		gsize next;

		if (!page)
			return false;
		parts = g_regex_split_simple("(?<=\\n)\\[(more|end): offset (\\d+)\\]\\z", page,
					     G_REGEX_RAW, 0);
		body = parts[0] + strcspn(parts[0], "\n") + (strchr(parts[0], '\n') != NULL);
		next = parts[1] ? strtoull(parts[2], NULL, 10) : 0;
		/* A page that ends within a long line has got a line end that the text lacks. */
		if (into)
			g_string_append_len(
				into, body,
				strlen(body) - (parts[1] && strlen(body) == next - *offset + 1));
		else
			screen_print(body);
		more = next > *offset && g_str_equal(parts[1], "more");
		*offset = MAX(*offset, next);
	}
	return true;
}

bool follow_print(GatewayLink *link, const char *id, const char *show, gsize *offset,
		  GError **error)
{
	return turn_pages(link, id, show, offset, NULL, error);
}

char *follow_read(GatewayLink *link, const char *id, const char *show, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	gsize offset = 0;

	if (!turn_pages(link, id, show, &offset, text, error))
		return NULL;
	return g_string_free(g_steal_pointer(&text), FALSE);
}

/* What follows "\nLABEL: " in a receipt, up to the line's end; NULL when there is no such line. */
static char *find_line(const char *receipt, const char *label)
{
	g_autofree char *start = g_strdup_printf("\n%s: ", label);
	const char *at = strstr(receipt, start);

	return at ? g_strndup(at + strlen(start), strcspn(at + strlen(start), "\n")) : NULL;
}

int follow_exit_status(const char *receipt)
{
	const char *state = strchr(receipt, ':') + 2;

	if (g_str_has_prefix(state, "done"))
		return EXIT_SUCCESS;
	if (g_str_has_prefix(state, "failed"))
		return g_str_has_prefix(state, "failed (check_failed)") ? EXIT_CHECK_FAILED
									: EXIT_FAILURE;
	return g_str_has_prefix(state, "cancelled") ? EXIT_CANCELLED : -1;
}

/* An empty line asks again, so that a key pressed earlier allows nothing. */
static bool ask_person(GatewayLink *link, const char *id, int number, GError **error)
{
	g_autoptr(GError) refusal = NULL;
	g_autofree char *receipt = NULL;
	g_autofree char *answer = NULL;
	char line[1000] = "";

	while (!*g_strstrip(line)) {
		fputs("Allow? y, n, or what to do instead: ", stderr);
		if (fgets(line, sizeof line, stdin))
			continue;
		fputs(interrupted ? "\n"
				  : "\nno answer can be read; use --yes to allow everything\n",
		      stderr);
		interrupted = true;
		return true;
	}
	answer = g_strdup_printf("q%d %s", number, line);
	receipt = follow_control(link, id, "confirm", answer, &refusal);
	/* Somebody else may have answered meanwhile. */
	if (refusal && error_is(refusal, ERR_FAILED)) {
		fprintf(stderr, "%s\n", refusal->message);
		return true;
	}
	if (refusal)
		g_propagate_error(error, g_steal_pointer(&refusal));
	return receipt;
}

/* The number of the receipt's question, from the line that says how to answer it. */
static int find_number(const char *receipt)
{
	g_autofree char *next = find_line(receipt, "next");
	const char *mark = next ? g_strrstr(next, " q") : NULL;

	return mark ? (int)strtol(mark + 2, NULL, 10) : 0;
}

/* One look at the job. Sets `status` once it has ended. Without `offset`, no log is shown. */
static bool look(GatewayLink *link, const char *id, gsize *offset, int *status, GError **error)
{
	g_autofree char *receipt = follow_receipt(link, id, error);
	g_autofree char *question = receipt ? find_line(receipt, "question") : NULL;
	g_autofree char *now = receipt ? find_line(receipt, "now") : NULL;

	/* The log is read after the receipt, so that it holds the question's diff and the last
	 * round. */
	if (!receipt || (offset && !follow_print(link, id, "log", offset, error)))
		return false;
	*status = follow_exit_status(receipt);
	if (*status >= 0) {
		screen_print(offset ? "\n" : "");
		screen_print(receipt);
		return true;
	}
	if (question)
		return ask_person(link, id, find_number(receipt), error);
	screen_status(now ? now : "paused");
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
		g_autoptr(GError) error = NULL;

		if (interrupted && !(flags & FOLLOW_OWN)) {
			screen_status("");
			return EXIT_CANCELLED;
		}
		if (interrupted)
			g_free(follow_control(link, id, "cancel", NULL, NULL));
		failures = look(link, id, flags & FOLLOW_QUIETLY ? NULL : &offset, &status, &error)
				   ? 0
				   : failures + 1;
		if (error && (!error_is(error, ERR_UNAVAILABLE) || failures > MAX_RECONNECTS))
			return cli_fail(EXIT_FAILURE, "%s", error->message);
	}
	return status;
}
