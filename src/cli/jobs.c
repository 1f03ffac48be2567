#include <stdlib.h>

#include "base/error.h"
#include "cli/cli.h"
#include "cli/follow.h"
#include "cli/screen.h"

#define USAGE                                                                                      \
	"[VERB JOB [TEXT]]\n\n"                                                                    \
	"With no verb, lists the jobs. To look: show, follow, answer, diff, log, journal.\n"       \
	"To steer: cancel, pause, resume, retry, prioritize, amend, confirm, undo, record."

static const char *const verbs[] = { "show",  "follow",	 "answer", "diff",	 "log",	  "cancel",
				     "pause", "resume",	 "retry",  "prioritize", "amend", "confirm",
				     "undo",  "journal", "record", NULL };

static int print(char *taken, GError **error)
{
	g_autofree char *text = taken;

	if (!text)
		return cli_fail(EXIT_FAILURE, "%s", (*error)->message);
	screen_print(text);
	return EXIT_SUCCESS;
}

static int perform(GatewayLink *link, const char *verb, const char *id, const char *text)
{
	g_autoptr(GError) error = NULL;
	gsize offset = 0;

	if (!verb)
		return print(link_call(link, "job_result", NULL, NULL, &error), &error);
	if (g_str_equal(verb, "show"))
		return print(follow_receipt(link, id, &error), &error);
	if (g_str_equal(verb, "follow"))
		return follow_job(link, id, false);
	if (!strv_has(STRINGS("answer", "diff", "log", "journal"), verb))
		return print(follow_control(link, id, verb, text, &error), &error);
	if (!follow_print(link, id, verb, &offset, &error))
		return cli_fail(EXIT_FAILURE, "%s", error->message);
	return EXIT_SUCCESS;
}

int cli_jobs(int argc, char **argv)
{
	g_autofree char *config_path = NULL;
	g_autofree char *answer = NULL;
	g_autoptr(GError) error = NULL;
	g_autoptr(GatewayLink) link = NULL;

	if (!cli_parse(&argc, &argv, USAGE, NULL, &config_path))
		return EXIT_USAGE;
	if (argc == 2 && g_str_equal(argv[1], "list"))
		argv[--argc] = NULL;
	if (argc > 1 && !strv_has(verbs, argv[1])) {
		error_set_unknown(&error, "verb", argv[1], verbs);
		return cli_fail(EXIT_USAGE, "%s", error->message);
	}
	/* An answer may come as two words: the question's number, and yes or no. */
	if (argc == 5 && g_str_equal(argv[1], "confirm")) {
		answer = g_strjoin(" ", argv[3], argv[4], NULL);
		argv[3] = answer;
		argc = 4;
	}
	if (argc == 2 || argc > 4)
		return cli_fail(EXIT_USAGE, "write it like: geselle jobs %s JOB [\"TEXT\"]",
				argv[1]);
	link = link_open(config_path, &error);
	if (!link)
		return cli_fail(EXIT_FAILURE, "%s", error->message);
	return perform(link, argv[1], argc > 2 ? argv[2] : NULL, argc > 3 ? argv[3] : NULL);
}
