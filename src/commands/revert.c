#include "commands/revert.h"

#include "base/error.h"

#define TIMEOUT_SECONDS 40
#define STATUS_RAN 3

/* Its texts come as variables: in its arguments, a `pkill -f` of the change could match them. */
static const char timer[] =
	": > \"$REVERT_FILE\" && echo armed || exit; exec &>/dev/null\n"
	"for ((s = 0; s < REVERT_SECONDS; s++)); do sleep 1; [ -e \"$REVERT_FILE\" ] || exit; "
	"done\n"
	"mv \"$REVERT_FILE\" \"$REVERT_FILE.ran\" || exit\n"
	"bash -o pipefail -c 'eval \"$REVERT_LINE\"'; echo $? > \"$REVERT_FILE.ran\"";

static const char arming[] =
	"bash -n -c -- \"$REVERT_LINE\" && mkdir -p \"${REVERT_FILE%/*}\" || exit\n"
	"find \"${REVERT_FILE%/*}\" -type f -mtime +30 -delete\n"
	"[ \"$(setsid bash -c 'eval \"$REVERT_TIMER\"' </dev/null &)\" = armed ]";

static const char confirming[] =
	"mv \"$REVERT_FILE\" \"$REVERT_FILE.kept\" 2>/dev/null || [ -e \"$REVERT_FILE.kept\" ] ||\n"
	"{ cat \"$REVERT_FILE.ran\" && exit " G_STRINGIFY(STATUS_RAN) "; }";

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

/* Not to be cancelled: it would stay unknown whether the timer runs. */
static bool run_script(const Config *config, const Machine *machine, const char *script,
		       const char *folder, CommandResult *result, GError **error)
{
	Command command = { .line = script,
			    .folder = folder,
			    .uncaged = true,
			    .timeout_seconds = TIMEOUT_SECONDS,
			    .timeout_key = "for reaching the machine" };

	return machine_run(config, NULL, machine, &command, result, error);
}

static char *explain(const Config *config, const CommandResult *result)
{
	g_autofree char *said = mask_text(config->masker, result->output->str);

	return text_excerpt(result->stopped ? result->stopped : said, 300);
}

bool revert_arm(const Config *config, const Machine *machine, const char *name, const char *line,
		const char *folder, GError **error)
{
	g_autoptr(GString) script = begin_script(config, machine, name);
	g_auto(CommandResult) result = { 0 };
	g_autofree char *cause = NULL;

	set_variable(script, "REVERT_LINE", "", line);
	set_variable(script, "REVERT_TIMER", "", timer);
	g_string_append_printf(script, "export REVERT_SECONDS=%d\n%s", config->shell.revert_seconds,
			       arming);
	if (!run_script(config, machine, script->str, folder, &result, error))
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

	if (!run_script(config, machine, g_string_append(script, confirming)->str, "/", &result,
			error))
		return NULL;
	if (result.status == 0)
		return g_strdup(REVERT_KEPT);
	said = explain(config, &result);
	if (result.status == STATUS_RAN)
		return *said ? g_strdup_printf("not confirmed in time; it ran, with exit status %s",
					       said)
			     : g_strdup("not confirmed in time; it was started");
	error_set(error, ERR_UNAVAILABLE,
		  "the confirmation did not reach the machine (%s), so the revert stays armed; try "
		  "again, or let it run",
		  said);
	return NULL;
}
