/*
 * Runs a command as a job would, in the working directory with this environment, and says on
 * standard error what the sandbox and the saving of files cost. Usage: sandbox CONFIG COMMAND
 */
#include "cage/command.h"
#include "jobs/stash.h"

static void lap(const char *name, GTimer *timer)
{
	fprintf(stderr, "%s: %.1f ms\n", name, g_timer_elapsed(timer, NULL) * 1000);
	g_timer_start(timer);
}

static bool run(const Config *config, const char *line, CommandResult *result, GError **error)
{
	g_autofree char *folder = g_get_current_dir();
	g_autoptr(Cage) cage = cage_new(config, STRINGS(folder), NULL, NULL);
	g_auto(GStrv) env = g_get_environ();
	g_autoptr(GTimer) timer = g_timer_new();
	g_autofree char *token = stash_take(config, cage, NULL, error);
	g_autoptr(GPtrArray) changes = NULL;

	lap("save", timer);
	if (!token || !command_run(config, cage, &(Command){ line, (Strings)env }, result, error))
		return false;
	lap("run", timer);
	changes = stash_compare(config, cage, token, error);
	lap("compare", timer);
	if (changes)
		fprintf(stderr, "changed: %u\n", changes->len);
	return changes;
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Config) config = argc == 3 ? config_load(argv[1], &error) : NULL;
	g_auto(CommandResult) result = { 0 };

	if (!config || !run(config, argv[2], &result, &error)) {
		fprintf(stderr, "%s\n", error ? error->message : "usage: sandbox CONFIG COMMAND");
		return 125;
	}
	fwrite(result.output->str, 1, result.output->len, stdout);
	if (result.stopped)
		fprintf(stderr, "stopped by %s\n", result.stopped);
	strv_foreach(line, result.quarantined)
		fprintf(stderr, "%s\n", *line);
	return result.status;
}
