#include "sandbox/command.h"

#include <fcntl.h>
#include <time.h>

#include "base/error.h"
#include "base/fd.h"
#include "sandbox/sandbox.h"
#include "store/tree.h"

#define MAX_TRIES 3

static const char *const isolation[] = {
	"--unshare-user",
	"--unshare-pid",
	"--unshare-ipc",
	"--unshare-uts",
	"--unshare-cgroup-try",
	"--cap-drop",
	"ALL",
	"--new-session",
	"--die-with-parent",
	"--as-pid-1",
	NULL,
};

static int online; /* how many caged commands have the network; atomic */

bool command_any_online(void)
{
	return g_atomic_int_get(&online);
}

void command_result_clear(CommandResult *result)
{
	g_free(result->stopped);
	g_strfreev(result->notes);
	if (result->output)
		g_string_free(result->output, TRUE);
	if (result->errors)
		g_string_free(result->errors, TRUE);
	*result = (CommandResult){ 0 };
}

/* Builds share a cache only when they share their roots, or one could poison another's. */
static char *locate_cache(const Config *config, const Cage *cage)
{
	g_autofree char *roots = strv_join(cage_roots(cage), "\n");
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, roots, -1);

	hash[16] = '\0';
	return g_build_filename(config->state_dir, "sandbox", "cache", hash, NULL);
}

static Mounts *prepare_mounts(const Config *config, int cache, GError **error)
{
	g_autofree char *empty = g_build_filename(config->state_dir, "sandbox", "empty", NULL);
	auto_fd int fd = -1;

	if (cache < 0 || (fd = open(empty, O_RDONLY | O_CREAT | O_CLOEXEC, 0400)) < 0) {
		error_set_errno(error, "nothing ran: cannot write in '%s'", config->state_dir);
		return NULL;
	}
	return mounts_new(empty, sandbox_tmpfs_bytes(&config->sandbox));
}

/* `cage`, and as further read roots those of `folders` that it does not decide on already. */
static Cage *widen(const Config *config, const Cage *cage, Strings folders, const char *start)
{
	g_auto(GStrv) read_roots = g_strdupv((GStrv)cage_read_roots(cage));

	strv_foreach(folder, folders) {
		if (!sandbox_is_within(*folder, cage_read_roots(cage)))
			strv_add(&read_roots, *folder);
	}
	return cage_new(config, cage_roots(cage), (Strings)read_roots, start);
}

/*
 * File times advance in ticks of some milliseconds. An edit within the tick of the last build would
 * look no newer than its product, and make would skip it.
 */
static void await_next_tick(void)
{
	gint64 end = g_get_real_time();
	struct timespec tick;

	for (int tries = 0; tries < 25; tries++) {
		clock_gettime(CLOCK_REALTIME_COARSE, &tick);
		if (tick.tv_sec * G_USEC_PER_SEC + tick.tv_nsec / 1000 > end)
			return;
		g_usleep(500);
	}
}

static bool run_at(const Config *config, const Cage *cage, const char *start,
		   const Command *command, CommandResult *result, GError **error)
{
	g_autofree char *cache = locate_cache(config, cage);
	auto_fd int held = tree_hold(cache);
	g_autoptr(Mounts) mounts = prepare_mounts(config, held, error);
	g_autoptr(GString) args = g_string_new(NULL);
	g_autoptr(GHashTable) known = NULL;
	g_autoptr(GBytes) bytes = NULL;
	g_auto(GStrv) folders = NULL;
	g_autoptr(Cage) wide = NULL;
	Watch *watch;
	bool ran;

	if (!mounts)
		return false;
	folders = sandbox_mount_tools(mounts, config, cage, command);
	wide = widen(config, cage, (Strings)folders, start);
	known = sandbox_survey(mounts, config, wide);
	sandbox_append(args, isolation);
	sandbox_append(args, command->network ? NULL : STRINGS("--unshare-net"));
	/* Root needs no capability to change the kernel's settings in /proc. */
	sandbox_append(args, STRINGS("--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"));
	sandbox_set_environment(mounts, args, command, cache);
	if (!mounts_print(mounts, args, error))
		return false;
	sandbox_append(args,
		       STRINGS("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", start));
	bytes = g_string_free_to_bytes(g_steal_pointer(&args));
	watch = watch_begin(config, wide, g_steal_pointer(&known), error);
	if (!watch)
		return false;
	g_atomic_int_add(&online, command->network);
	ran = sandbox_launch(&(Launch){ &config->sandbox, command, bytes, mounts, watch }, result,
			     error);
	watch_end(watch, &result->notes);
	await_next_tick();
	g_atomic_int_add(&online, -command->network);
	return ran;
}

static bool run_caged(const Config *config, const Cage *cage, const char *start,
		      const Command *command, CommandResult *result, GError **error)
{
	if (strv_has(cage_roots(cage), "/") || strv_has(cage_read_roots(cage), "/"))
		return error_set(error, ERR_DENIED,
				 "commands cannot be confined with '/' as a root; grant the "
				 "project's folder instead");
	watch_settle_orphans(config);
	/* A conflict means that the roots changed under the survey, before anything ran. */
	for (int tries = 1;; tries++) {
		g_autoptr(GError) cause = NULL;

		if (run_at(config, cage, start, command, result, &cause))
			return true;
		if (!error_is(cause, ERR_CONFLICT) || tries == MAX_TRIES) {
			g_propagate_error(error, g_steal_pointer(&cause));
			return false;
		}
		g_string_truncate(result->output, 0);
		g_string_truncate(result->errors, 0);
	}
}

bool command_run(const Config *config, const Cage *cage, const Command *command,
		 CommandResult *result, GError **error)
{
	const char *start = command->folder ? command->folder : cage_start(cage, error);

	result->output = g_string_new(NULL);
	result->errors = g_string_new(NULL);
	if (!start)
		return false;
	strv_foreach(word, command->argv ? command->argv : STRINGS(command->line)) {
		if (strlen(*word) > COMMAND_MAX_BYTES)
			return error_set(
				error, ERR_LIMIT,
				"the command is longer than %d bytes; put it into a script",
				COMMAND_MAX_BYTES);
	}
	if (!g_file_test(start, G_FILE_TEST_IS_DIR))
		return error_set(error, ERR_NOT_FOUND,
				 "there is no folder '%s' to run the command in", start);
	if (command->uncaged)
		return sandbox_launch(&(Launch){ &config->sandbox, command, .folder = start },
				      result, error);
	return run_caged(config, cage, start, command, result, error);
}

bool command_probe(const Config *config, GError **error)
{
	static int works;
	g_autoptr(Cage) nowhere = cage_new(config, NULL, NULL, NULL);
	g_auto(CommandResult) result = { 0 };

	watch_settle_orphans(config);
	if (g_atomic_int_get(&works))
		return true;
	result.output = g_string_new(NULL);
	result.errors = g_string_new(NULL);
	if (!run_at(config, nowhere, "/", &(Command){ .line = "exit 0" }, &result, error))
		return false;
	if (result.status != 0)
		return sandbox_explain(result.output->str, error);
	g_atomic_int_set(&works, true);
	return true;
}

void command_recover(const Config *config)
{
	watch_settle_orphans(config);
}
