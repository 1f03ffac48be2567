#include "cli/client/review.h"

#include <stdlib.h>

#include "cli/cli.h"
#include "cli/client/follow.h"
#include "cli/client/screen.h"

typedef enum {
	VERDICT_LATER,
	VERDICT_APPLY,
	VERDICT_DISCARD,
} Verdict;

typedef struct {
	const char *name, *diff;
	Verdict verdict;
} HeldFile;

/* The files borrow from `report`. */
static GPtrArray *list_held(const JobReport *report)
{
	json_object *held = json_get(report->facts, "held", json_type_array);
	GPtrArray *files = g_ptr_array_new_with_free_func(g_free);

	for (gsize i = 0; i < json_length(held); i++) {
		json_object *entry = json_object_array_get_idx(held, i);
		HeldFile file = { json_get_string(entry, "name"), json_get_string(entry, "diff") };

		g_ptr_array_add(files, g_memdup2(&file, sizeof file));
	}
	return files;
}

/* One of the letters that the question offers, or 0 when the input ends or is interrupted. */
static char ask(const HeldFile *file, guint place, guint count)
{
	g_autofree char *question = g_strdup_printf(
		"File %u of %u: [a]pply, [d]iscard, [l]ater? A, D or L for all the rest: ", place,
		count);

	screen_print("\n");
	screen_print(file->diff);
	for (;;) {
		g_autofree char *line = screen_ask(question);

		if (!line) {
			fputc('\n', stderr);
			return 0;
		}
		if (strlen(line) == 1 && strchr("adlADL", *line))
			return *line;
	}
}

static bool ask_all(GPtrArray *files)
{
	char answer = 0;

	for (guint i = 0; i < files->len; i++) {
		HeldFile *file = files->pdata[i];

		if (!g_ascii_isupper(answer) && !(answer = ask(file, i + 1, files->len)))
			return false;
		if (!strchr("lL", answer))
			file->verdict = strchr("aA", answer) ? VERDICT_APPLY : VERDICT_DISCARD;
	}
	return true;
}

/* Counts the files with this verdict. `*names` stays NULL if they are all that is `held`. */
static guint list_names(const GPtrArray *files, Verdict verdict, guint held, char **names)
{
	g_autoptr(GString) text = g_string_new(NULL);
	guint count = 0;

	for (guint i = 0; i < files->len; i++) {
		const HeldFile *file = files->pdata[i];

		if (file->verdict == verdict)
			g_string_append_printf(text, "%s%s", count++ ? "\n" : "", file->name);
	}
	*names = count < held ? g_strdup(text->str) : NULL;
	return count;
}

int review_apply(GatewayLink *link, const char *id, const char *names)
{
	g_auto(JobReport) report = { 0 };
	g_autoptr(GError) error = NULL;
	int status;

	if (!follow_control(link, id, "apply", names, &report, &error))
		return cli_fail(EXIT_FAILURE, "%s", error->message);
	status = job_report_says(&report, "report", "applied") ? EXIT_SUCCESS
							       : follow_exit_status(&report);
	if (status < 0)
		return follow_job(link, id, FOLLOW_WATCHING);
	screen_print(report.text);
	return status;
}

static int carry_out(GatewayLink *link, const char *id, const GPtrArray *files)
{
	g_autofree char *wanted = NULL, *unwanted = NULL;
	guint applied = list_names(files, VERDICT_APPLY, files->len, &wanted);
	guint discarded = list_names(files, VERDICT_DISCARD, files->len - applied, &unwanted);
	int status = applied ? review_apply(link, id, wanted) : EXIT_SUCCESS;

	if (discarded && status == EXIT_SUCCESS)
		status = follow_act(link, id, "discard", unwanted);
	if (applied + discarded < files->len || status != EXIT_SUCCESS)
		fprintf(stderr, "the job still holds files; go on with: geselle jobs review %s\n",
			id);
	return status;
}

int review_job(GatewayLink *link, const char *id, const char *none)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) files = NULL;
	g_auto(JobReport) report = { 0 };

	if (!follow_fetch(link, id, "diff", 0, &report, &error))
		return cli_fail(EXIT_FAILURE, "%s", error->message);
	files = list_held(&report);
	if (files->len == 0)
		return none ? cli_fail(EXIT_FAILURE, "%s", none) : EXIT_SUCCESS;
	if (!ask_all(files))
		return cli_fail(
			EXIT_CANCELLED,
			"nothing was applied or discarded; go on with: geselle jobs review %s", id);
	return carry_out(link, id, files);
}
