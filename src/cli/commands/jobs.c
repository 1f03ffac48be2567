#include <stdlib.h>

#include "base/error.h"
#include "cli/client/follow.h"
#include "cli/client/review.h"
#include "cli/client/screen.h"
#include "cli/commands/commands.h"

#define USAGE                                                                                      \
	"[VERB JOB [TEXT | FILE...]]\n\n"                                                          \
	"With no verb, lists the jobs. To look: show, follow, answer, diff, log, journal, "        \
	"output.\n"                                                                                \
	"To steer: cancel, pause, resume, retry, prioritize, amend, confirm, record.\n"            \
	"For its change, or the named files of it: apply, discard, undo.\n"                        \
	"To decide on a held change file by file: review."

static const char *const verbs[] = { "show",	   "follow", "answer",	"diff",	  "log",
				     "journal",	   "cancel", "pause",	"resume", "retry",
				     "prioritize", "amend",  "confirm", "record", "apply",
				     "discard",	   "undo",   "review",	"output", NULL };

static int list_jobs(GatewayLink *link)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *text = gateway_link_call(link, "job_result", NULL, NULL, &error);

	if (!text)
		return cli_fail(EXIT_FAILURE, "%s", error->message);
	screen_print(text);
	return EXIT_SUCCESS;
}

static int perform(GatewayLink *link, const char *verb, const char *id, const char *text)
{
	g_autoptr(GError) error = NULL;
	gsize offset = 0;

	if (!verb)
		return list_jobs(link);
	if (g_str_equal(verb, "follow"))
		return follow_job(link, id, FOLLOW_WATCHING);
	if (g_str_equal(verb, "apply"))
		return review_apply(link, id, text);
	if (g_str_equal(verb, "review"))
		return review_job(link, id,
				  "the job holds no change; 'geselle jobs show' says what it did");
	if (!strv_has(STRINGS("show", "answer", "diff", "log", "journal", "output"), verb))
		return follow_act(link, id, verb, text);
	if (!follow_print(link, id, g_str_equal(verb, "show") ? "receipt" : verb, &offset, &error))
		return cli_fail(EXIT_FAILURE, "%s", error->message);
	return EXIT_SUCCESS;
}

/* Several words as one text; NULL if the verb does not take so many. */
static char *join_words(const char *verb, GStrv words)
{
	/* An answer may come as two words: the question's number, and yes or no. */
	if (g_str_equal(verb, "confirm") && !words[2])
		return g_strjoinv(" ", words);
	return strv_has(STRINGS("apply", "discard", "undo"), verb) ? g_strjoinv("\n", words) : NULL;
}

int cli_jobs(int argc, char **argv)
{
	g_autofree char *config_path = NULL;
	g_autofree char *joined = NULL;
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
	if (argc > 4 && (joined = join_words(argv[1], argv + 3))) {
		argv[3] = joined;
		argc = 4;
	}
	if (argc == 2 || argc > 4)
		return cli_fail(EXIT_USAGE, "write it like: geselle jobs %s JOB [\"TEXT\"]",
				argv[1]);
	link = gateway_link_open(config_path, &error);
	if (!link)
		return cli_fail(EXIT_FAILURE, "%s", error->message);
	return perform(link, argv[1], argc > 2 ? argv[2] : NULL, argc > 3 ? argv[3] : NULL);
}
