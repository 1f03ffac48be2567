#include "commands/revert.h"

#include "base/error.h"
#include "sandbox/pipes.h"

#define TIMEOUT_SECONDS 40
#define STATUS_RAN 3
#define STATUS_OPEN 4
#define STATUS_UNKNOWN 5

/*
 * Its texts come as variables: in its arguments, a `pkill -f` of the change could match them. While
 * it lives it holds the file's lock, so that no second one starts.
 */
static const char timer[] =
	"exec 9<\"$REVERT_FILE\" && flock -n 9 && echo armed || exit; exec &>/dev/null\n"
	"for ((s = 0; s < REVERT_SECONDS; s++)); do sleep 1 9<&-; [ -e \"$REVERT_FILE\" ] || exit; "
	"done\n"
	"mv \"$REVERT_FILE\" \"$REVERT_FILE.ran\" || exit\n"
	"bash -o pipefail -c 'eval \"$REVERT_LINE\"' 9<&-; echo $? > \"$REVERT_FILE.ran\"";

#define START_TIMER "[ \"$(setsid bash -c 'eval \"$REVERT_TIMER\"' </dev/null &)\" = armed ]"

/* The file is synced, since the change may end in a power cut. */
static const char arming[] =
	"bash -n -c -- \"$REVERT_LINE\" && mkdir -p \"${REVERT_FILE%/*}\" || exit\n"
	"find \"${REVERT_FILE%/*}\" -type f -mtime +30 -delete\n"
	": > \"$REVERT_FILE\" || exit\n"
	"sync \"$REVERT_FILE\" \"${REVERT_FILE%/*}\" 2>/dev/null\n" START_TIMER;

/* clang-format off */
static const char confirming[] =
	"mv \"$REVERT_FILE\" \"$REVERT_FILE.kept\" 2>/dev/null || [ -e \"$REVERT_FILE.kept\" ] ||\n"
	"{ cat \"$REVERT_FILE.ran\" && exit " G_STRINGIFY(STATUS_RAN) "; }";

static const char rescuing[] =
	"[ -e \"$REVERT_FILE\" ] && { " START_TIMER "; exit " G_STRINGIFY(STATUS_OPEN) "; }\n"
	"[ -e \"$REVERT_FILE.kept\" ] && exit\n"
	"[ -e \"$REVERT_FILE.ran\" ] || exit " G_STRINGIFY(STATUS_UNKNOWN) "\n"
	"[ -s \"$REVERT_FILE.ran\" ] || exit " G_STRINGIFY(STATUS_OPEN) "\n"
	"cat \"$REVERT_FILE.ran\" && exit " G_STRINGIFY(STATUS_RAN);
/* clang-format on */

static void set_variable(GString *script, const char *name, const char *start, const char *value)
{
	g_autofree char *quoted = g_shell_quote(value);

	g_string_append_printf(script, "export %s=%s%s\n", name, start, quoted);
}

static GString *begin_script(const Config *config, const Machine *machine, const char *name)
{
	g_autofree char *file = g_build_filename(machine->ssh ? "/geselle" : config->state_dir,
						 "reverts", name, NULL);
	GString *script = g_string_new(NULL);

	set_variable(script, "REVERT_FILE",
		     machine->ssh ? "\"${XDG_STATE_HOME:-$HOME/.local/state}\"" : "", file);
	return script;
}

/* A script in which START_TIMER runs the order after `seconds`. */
static char *write_script(const Config *config, const Machine *machine, const RevertOrder *order,
			  int seconds, const char *body)
{
	GString *script = begin_script(config, machine, order->name);
	g_autofree char *line = pipes_excuse(order->line);

	set_variable(script, "REVERT_LINE", "", line);
	set_variable(script, "REVERT_TIMER", "", timer);
	g_string_append_printf(script, "export REVERT_SECONDS=%d\n%s", seconds, body);
	return g_string_free(script, FALSE);
}

static bool run_script(const Config *config, const Machine *machine, const char *script,
		       const char *folder, GCancellable *cancel, CommandResult *result,
		       GError **error)
{
	Command command = { .line = script,
			    .folder = folder,
			    .uncaged = true,
			    .timeout_seconds = TIMEOUT_SECONDS,
			    .timeout_key = "for reaching the machine",
			    .cancel = cancel };

	return machine_run(config, NULL, machine, &command, result, error);
}

static char *explain(const Config *config, const CommandResult *result)
{
	return mask_excerpt(config->masker, result->stopped ?: result->output->str, 300);
}

/* NULL unless the script has found how the revert ended. */
static char *read_outcome(const CommandResult *result, const char *said)
{
	if (result->status == 0)
		return g_strdup(REVERT_KEPT);
	if (result->status != STATUS_RAN)
		return NULL;
	return *said ? g_strdup_printf(REVERT_LAPSED " in time; it ran, with exit status %s", said)
		     : g_strdup(REVERT_LAPSED " in time; it was started");
}

/* Neither this nor a confirmation can be cancelled: it would stay unknown whether the timer runs.
 */
bool revert_arm(const Config *config, const Machine *machine, const RevertOrder *order,
		GError **error)
{
	g_autofree char *script =
		write_script(config, machine, order, config->shell.revert_seconds, arming);
	g_auto(CommandResult) result = { 0 };
	g_autofree char *cause = NULL;

	if (!run_script(config, machine, script, order->folder, NULL, &result, error))
		return false;
	if (result.status == 0)
		return true;
	cause = explain(config, &result);
	return error_set(error, ERR_UNAVAILABLE,
			 "the revert could not be armed, so the command did not run (%s); put that "
			 "right first",
			 cause);
}

char *revert_confirm(const Config *config, const Machine *machine, const char *name, GError **error)
{
	g_autoptr(GString) script = begin_script(config, machine, name);
	g_auto(CommandResult) result = { 0 };
	g_autofree char *said = NULL;
	char *outcome;

	if (!run_script(config, machine, g_string_append(script, confirming)->str, "/", NULL,
			&result, error))
		return NULL;
	said = explain(config, &result);
	outcome = read_outcome(&result, said);
	if (!outcome)
		error_set(error, ERR_UNAVAILABLE,
			  "the confirmation did not reach the machine (%s), so the revert stays "
			  "armed; try again, or let it run",
			  said);
	return outcome;
}

bool revert_rescue(const Config *config, const Machine *machine, const RevertOrder *order,
		   GCancellable *cancel, char **outcome, GError **error)
{
	g_autofree char *script = write_script(config, machine, order, 0, rescuing);
	g_auto(CommandResult) result = { 0 };
	g_autofree char *said = NULL;

	if (!run_script(config, machine, script, order->folder, cancel, &result, error))
		return false;
	said = explain(config, &result);
	*outcome = result.status == STATUS_UNKNOWN
			   ? g_strdup(REVERT_LAPSED ", and unknown to the machine")
			   : read_outcome(&result, said);
	return *outcome || result.status == STATUS_OPEN ||
	       error_set(error, ERR_UNAVAILABLE, "%s", said);
}
