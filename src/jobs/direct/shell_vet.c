/* All that refuses a command before it becomes a job, or costs a question. */
#include "jobs/direct/shell.h"

#include "commands/kinds.h"
#include "commands/machine.h"
#include "commands/vault.h"

#define MAX_REVERT_BYTES 8192

static bool check_text(const Config *config, const char *name, const char *text, gsize limit,
		       GError **error)
{
	if (!text)
		return true;
	if (strlen(text) > limit)
		return error_set(error, ERR_LIMIT,
				 "'%s' is longer than %zu bytes; put it into a script", name,
				 limit);
	if (strstr(text, MASK_PREFIX) || mask_would_hide(config->masker, text, strlen(text)))
		return error_set(
			error, ERR_DENIED,
			"'%s' holds a secret or its mask; name the secret in 'secrets' and "
			"write $NAME",
			name);
	return true;
}

static bool check_lockout(const Call *call, const Order *order, GError **error)
{
	g_autofree char *found = NULL;
	g_autofree char *shown = NULL;

	if (order_is_caged(order, call->caller))
		return !order->revert || error_set(error, ERR_DENIED,
						   "a revert cannot outlive the cage, so nothing "
						   "ran; leave out 'revert', "
						   "which is for the host and for SSH systems");
	found = order->revert ? NULL : kinds_find_lockout(&call->config->shell, order->command);
	shown = found ? text_excerpt(found, 100) : NULL;
	return !found ||
	       error_set(error, ERR_DENIED,
			 "'%s' could lock the owner out of the machine, so nothing ran; pass "
			 "'revert', "
			 "a command that takes it back unless the change is confirmed within %d s",
			 shown, call->config->shell.revert_seconds);
}

/* The host is open as a whole, so a command may start anywhere. */
static char *locate_on_host(const Cage *cage, const char *cwd, GError **error)
{
	g_autofree char *named = path_expand(cwd ? cwd : ".");
	bool has_roots = !strv_is_empty(cage_roots(cage));
	const char *base =
		named[0] == '/' || !has_roots ? g_get_home_dir() : cage_start(cage, error);
	g_autofree char *path = base ? g_canonicalize_filename(named, base) : NULL;

	if (path && !g_file_test(path, G_FILE_TEST_IS_DIR)) {
		error_set(error, ERR_NOT_FOUND, "there is no folder '%s'; correct 'cwd'", path);
		return NULL;
	}
	return g_steal_pointer(&path);
}

static char *locate_in_cage(const Call *call, const char *cwd, GError **error)
{
	g_autoptr(Cage) cage = cwd ? cage_enter(call->cage, cwd, error) : cage_ref(call->cage);

	return cage && command_probe(call->config, error) ? g_strdup(cage_start(cage, error))
							  : NULL;
}

static bool choose_place(const Call *call, Order *order, GError **error)
{
	const Caller *caller = call->caller;

	if (order->host)
		return machine_find(call->config, (Strings)caller->ssh_hosts, order->host, error);
	text_take(&order->cwd, caller->host ? locate_on_host(call->cage, order->cwd, error)
					    : locate_in_cage(call, order->cwd, error));
	return order->cwd;
}

/* The project of the command's folder may leave it fewer rights than its connection has. */
static bool check_in_place(const Call *call, const Config *config, Order *order, GError **error)
{
	g_autoptr(Caller) caller = caller_under(config, call->caller);
	bool is_moved_to_cage = call->caller->host && !caller->host;
	Call placed = *call;

	placed.caller = caller;
	return (!is_moved_to_cage || choose_place(&placed, order, error)) &&
	       check_lockout(&placed, order, error);
}

static bool check_rights(const Call *call, Order *order, GError **error)
{
	bool has_place = choose_place(call, order, error);
	g_autoptr(Config) config = has_place && !call->job_context
					   ? config_for_folder(call->config, order_folder(order))
					   : config_ref(call->config);
	g_autofree char *withheld = NULL;

	if (has_place && check_in_place(call, config, order, error) &&
	    vault_check(call->config, call->caller, (Strings)order->secrets,
			(Strings)order->new_secrets, error))
		return true;
	withheld = caller_explain_withheld(config, call->caller);
	if (withheld && error && error_is(*error, ERR_DENIED))
		g_prefix_error(error, "%s; without that, ", withheld);
	return false;
}

bool shell_vet(const Call *call, Order *order, GError **error)
{
	const Config *config = call->config;

	if (!order->command)
		return error_set(error, ERR_INVALID, "'command' is empty; give a line for bash");
	return check_text(config, "command", order->command, COMMAND_MAX_BYTES, error) &&
	       check_text(config, "revert", order->revert, MAX_REVERT_BYTES, error) &&
	       check_text(config, "cwd", order->cwd, PATH_MAX, error) &&
	       check_rights(call, order, error);
}
