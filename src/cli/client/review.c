#include "cli/client/review.h"

#include <stdlib.h>

#include "cli/cli.h"
#include "cli/client/follow.h"
#include "cli/client/screen.h"

/* In a job's diff, what follows this line is held. */
#define HELD_HEADING "not applied:"

typedef enum {
	VERDICT_LATER,
	VERDICT_APPLY,
	VERDICT_DISCARD,
} Verdict;

typedef struct {
	char *name;
	GString *diff;
	Verdict verdict;
} HeldFile;

static void held_file_free(void *data)
{
	HeldFile *file = data;

	g_free(file->name);
	g_string_free(file->diff, TRUE);
	g_free(file);
}

/* ---- Splitting a unified diff ---- */

/* From the text after "--- " or "+++ "; NULL for an absent file. */
static char *parse_name(const char *text)
{
	g_autofree char *inner = *text == '"' ? g_strndup(text + 1, strlen(text) - 2) : NULL;
	g_autofree char *name = inner ? g_strcompress(inner) : g_strdup(text);

	if (g_str_equal(name, "/dev/null"))
		return NULL;
	return g_strdup(*name == '/' ? name : name + strlen("a/"));
}

/* How many lines a hunk has on both sides together, by its "@@ -1,2 +1,3 @@". */
static long count_hunk_lines(const char *line)
{
	const char *old = strchr(line, ','), *new = strrchr(line, ',');

	return old ? strtol(old + 1, NULL, 10) + strtol(new + 1, NULL, 10) : 0;
}

static HeldFile *add_file(GPtrArray *files, const char *old, const char *new)
{
	HeldFile *file = g_new(HeldFile, 1);

	*file = (HeldFile){ parse_name(old + strlen("--- ")), g_string_new(NULL) };
	if (!file->name)
		file->name = parse_name(new + strlen("+++ "));
	g_ptr_array_add(files, file);
	return file;
}

/* A file's own lines may look like anything, so those of each hunk are counted off. */
static GPtrArray *split_held(const char *diff)
{
	g_auto(GStrv) lines = g_strsplit(diff, "\n", -1);
	GPtrArray *files = g_ptr_array_new_with_free_func(held_file_free);
	HeldFile *file = NULL;
	bool held = false;
	long left = 0;

	for (GStrv line = lines; *line && line[1]; line++) {
		if (left > 0)
			left -= **line == ' ' ? 2 : **line != '\\';
		else if (g_str_has_prefix(*line, "@@ "))
			left = count_hunk_lines(*line);
		else if (held && g_str_has_prefix(*line, "--- ") &&
			 g_str_has_prefix(line[1], "+++ "))
			file = add_file(files, line[0], line[1]);
		else
			held |= g_str_equal(*line, HELD_HEADING);
		if (file)
			g_string_append_printf(file->diff, "%s\n", *line);
	}
	return files;
}

/* ---- Asking ---- */

/* One of the letters that the question offers, or 0 when the input ends or is interrupted. */
static char ask(const HeldFile *file, guint place, guint count)
{
	char line[100];

	screen_print("\n");
	screen_print(file->diff->str);
	for (;;) {
		fprintf(stderr,
			"File %u of %u: [a]pply, [d]iscard, [l]ater? A, D or L for all the rest: ",
			place, count);
		if (!fgets(line, sizeof line, stdin)) {
			fputc('\n', stderr);
			return 0;
		}
		if (strlen(g_strstrip(line)) == 1 && strchr("adlADL", *line))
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

/* ---- Acting ---- */

int review_apply(GatewayLink *link, const char *id, const char *names)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *report = follow_control(link, id, "apply", names, &error);
	int status;

	if (!report)
		return cli_fail(EXIT_FAILURE, "%s", error->message);
	status = g_str_has_prefix(strchr(report, ':'), ": applied") ? EXIT_SUCCESS
								    : follow_exit_status(report);
	if (status < 0)
		return follow_job(link, id, FOLLOW_WATCHING);
	screen_print(report);
	return status;
}

static int discard(GatewayLink *link, const char *id, const char *names)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *report = follow_control(link, id, "discard", names, &error);

	if (!report)
		return cli_fail(EXIT_FAILURE, "%s", error->message);
	screen_print(report);
	return EXIT_SUCCESS;
}

static int carry_out(GatewayLink *link, const char *id, const GPtrArray *files)
{
	g_autofree char *wanted = NULL, *unwanted = NULL;
	guint applied = list_names(files, VERDICT_APPLY, files->len, &wanted);
	guint discarded = list_names(files, VERDICT_DISCARD, files->len - applied, &unwanted);
	int status = applied ? review_apply(link, id, wanted) : EXIT_SUCCESS;

	if (discarded && status == EXIT_SUCCESS)
		status = discard(link, id, unwanted);
	if (applied + discarded < files->len || status != EXIT_SUCCESS)
		fprintf(stderr, "the job still holds files; go on with: geselle jobs review %s\n",
			id);
	return status;
}

int review_job(GatewayLink *link, const char *id, const char *none)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) files = NULL;
	g_autofree char *diff = follow_read(link, id, "diff", &error);

	if (!diff)
		return cli_fail(EXIT_FAILURE, "%s", error->message);
	files = split_held(diff);
	if (files->len == 0)
		return none ? cli_fail(EXIT_FAILURE, "%s", none) : EXIT_SUCCESS;
	if (!ask_all(files))
		return cli_fail(
			EXIT_CANCELLED,
			"nothing was applied or discarded; go on with: geselle jobs review %s", id);
	return carry_out(link, id, files);
}
