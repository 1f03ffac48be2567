#include "sandbox/command.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/fd.h"
#include "cage/view.h"
#include "sandbox/advice.h"
#include "sandbox/environment.h"
#include "sandbox/guard/quarantine.h"
#include "sandbox/inside.h"
#include "sandbox/mounts/survey.h"
#include "sandbox/obstacle.h"
#include "sandbox/process.h"
#include "sandbox/toolchains/git.h"
#include "sandbox/toolchains/toolchains.h"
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
	g_free(result->obstacle);
	g_strfreev(result->doubts);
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
	return mounts_new(empty, process_tmpfs_bytes(&config->sandbox));
}

/* `cage`, and as further read roots those of `folders` that it does not decide on already. */
static Cage *add_read_roots(const Config *config, const Cage *cage, Strings folders,
			    const char *start)
{
	g_auto(GStrv) read_roots = g_strdupv((GStrv)cage_read_roots(cage));

	strv_foreach(folder, folders) {
		if (!path_is_within_any(*folder, cage_read_roots(cage)))
			strv_add(&read_roots, *folder);
	}
	return cage_new(config, cage_roots(cage), (Strings)read_roots, start);
}

void stage_free(Stage *stage)
{
	fd_close(&stage->held);
	substitutes_clear(&stage->substitutes);
	g_strfreev(stage->hidden);
	g_strfreev(stage->tracked);
	g_clear_pointer(&stage->mounts, mounts_free);
	g_clear_pointer(&stage->cage, cage_unref);
	g_clear_pointer(&stage->known, g_hash_table_unref);
	g_clear_pointer(&stage->inventories, g_ptr_array_unref);
	g_free(stage->cache);
	g_free(stage);
}

static void mount_own(Mounts *mounts, MountKind kind, Strings paths)
{
	strv_foreach(path, paths) {
		g_autofree char *real = realpath(*path, NULL);

		if (!real)
			continue;
		mounts_add(mounts, MOUNT_LINK, *path, real);
		mounts_unhide(mounts, real);
		mounts_add(mounts, kind, real, NULL);
	}
}

/* The paths that the command itself asks to read, or not to see. */
static void mount_asked(Mounts *mounts, const Cage *cage, const Command *command)
{
	mount_own(mounts, MOUNT_SHOWN, command->read_paths);
	strv_foreach(hidden, command->hidden_paths) {
		g_autofree char *real = realpath(*hidden, NULL);

		if (real && path_is_within_any(real, cage_roots(cage)))
			mounts_add(mounts, MOUNT_HIDDEN, real, NULL);
	}
}

static Stage *survey(const Config *config, const Cage *cage, const char *start,
		     const Command *command, bool in_place, GError **error)
{
	g_autoptr(Stage) stage = g_new(Stage, 1);
	g_autofree char *line = command_print(command);
	g_auto(GStrv) folders = NULL;

	*stage = (Stage){ config, command, start, .cache = locate_cache(config, cage) };
	stage->held = tree_hold(stage->cache);
	stage->mounts = prepare_mounts(config, stage->held, error);
	if (!stage->mounts)
		return NULL;
	if (!in_place) {
		stage->inventories = g_ptr_array_new_with_free_func((GDestroyNotify)inventory_free);
		stage->time = file_clock_mark();
		file_clock_await();
	}
	stage->substitutes = (Substitutes){ config, stage->mounts };
	folders = toolchains_mount(&stage->substitutes, cage,
				   &(ToolchainUse){ line, start, command->env, command->network });
	mount_asked(stage->mounts, cage, command);
	stage->cage = add_read_roots(config, cage, (Strings)folders, start);
	cage_share_view(stage->cage, cage);
	stage->known = survey_roots(stage->mounts, config, stage->cage, stage->inventories);
	mount_own(stage->mounts, MOUNT_WRITE, command->write_paths);
	stage->hidden = mounts_list_hidden(stage->mounts);
	stage->tracked =
		git_overlook_hidden(&stage->substitutes, stage->cage, (Strings)stage->hidden);
	return g_steal_pointer(&stage);
}

static GBytes *print_options(const Stage *stage, GError **error)
{
	g_autoptr(GString) args = g_string_new(NULL);

	mounts_append_words(args, isolation);
	mounts_append_words(args, stage->command->network ? NULL : STRINGS("--unshare-net"));
	/* Root needs no capability to change the kernel's settings in /proc. */
	mounts_append_words(args,
			    STRINGS("--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"));
	environment_set(stage, args);
	if (!mounts_print(stage->mounts, args, error))
		return NULL;
	mounts_append_words(args, STRINGS("--remount-ro", "/dev", "--remount-ro", "/", "--chdir",
					  stage->start));
	return g_string_free_to_bytes(g_steal_pointer(&args));
}

/* `known` is NULL unless the command works in the real tree. */
static bool launch(const Stage *stage, GBytes *options, GHashTable *known, CommandResult *result,
		   GError **error)
{
	const Command *command = stage->command;
	bool ran;

	g_atomic_int_add(&online, command->network);
	ran = process_run(
		&(Launch){ stage->config, command, options, stage->mounts, stage->cage, known },
		result, error);
	file_clock_mark();
	g_atomic_int_add(&online, -command->network);
	if (ran && result->status != 0 && !result->stopped)
		obstacle_find(stage, result);
	return ran;
}

static bool run_at(const Config *config, const Cage *cage, const char *start,
		   const Command *command, CommandResult *result, GError **error)
{
	g_autoptr(Stage) stage = survey(config, cage, start, command, true, error);
	g_autoptr(GBytes) options = stage ? print_options(stage, error) : NULL;

	return options && launch(stage, options, stage->known, result, error);
}

static bool run_caged(const Config *config, const Cage *cage, const char *start,
		      const Command *command, CommandResult *result, GError **error)
{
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

/* Returns the folder in which the command starts. */
static const char *vet(const Cage *cage, const Command *command, GError **error)
{
	const char *start = command->folder ? command->folder : cage_start(cage, error);
	struct stat status = { 0 };

	if (!start)
		return NULL;
	strv_foreach(word, command->argv ? command->argv : STRINGS(command->line)) {
		if (strlen(*word) > COMMAND_MAX_BYTES) {
			error_set(error, ERR_LIMIT,
				  "the command is longer than %d bytes; put it into a script",
				  COMMAND_MAX_BYTES);
			return NULL;
		}
	}
	if (cage)
		g_free(cage_resolve(cage, start, &status, NULL));
	if (!S_ISDIR(status.st_mode) && !g_file_test(start, G_FILE_TEST_IS_DIR))
		error_set(error, ERR_NOT_FOUND, "there is no folder '%s' to run the command in",
			  start);
	else if (!command->uncaged &&
		 (strv_has(cage_roots(cage), "/") || strv_has(cage_read_roots(cage), "/")))
		error_set(error, ERR_DENIED,
			  "commands cannot be confined with '/' as a root; grant the project's "
			  "folder instead");
	else
		return start;
	return NULL;
}

bool command_run(const Config *config, const Cage *cage, const Command *command,
		 CommandResult *result, GError **error)
{
	const char *start = vet(cage, command, error);

	result->output = g_string_new(NULL);
	result->errors = g_string_new(NULL);
	if (!start)
		return false;
	if (command->uncaged)
		return process_run(&(Launch){ config, command, .folder = start }, result, error);
	return run_caged(config, cage, start, command, result, error);
}

Stage *stage_new(const Config *config, const Cage *cage, const Command *command, GError **error)
{
	const char *start = vet(cage, command, error);

	return start ? survey(config, cage, start, command, false, error) : NULL;
}

bool stage_run(Stage *stage, CommandResult *result, GError **error)
{
	g_autoptr(GBytes) options = print_options(stage, error);

	result->output = g_string_new(NULL);
	result->errors = g_string_new(NULL);
	file_clock_mark();
	return options && launch(stage, options, NULL, result, error);
}

bool stage_can_overlay(const Stage *stage, const char *root, const char *files, const char *work)
{
	g_autoptr(Cage) nowhere = cage_new(stage->config, NULL, NULL, NULL);
	/* An overlay whose work folder is of no use is mounted read-only. */
	const Command probe = { .argv = STRINGS("test", "-w", root) };
	g_autoptr(Stage) trial = survey(stage->config, nowhere, "/", &probe, true, NULL);
	g_auto(CommandResult) result = { 0 };

	if (!trial)
		return false;
	mounts_add(trial->mounts, MOUNT_WRITE, root, NULL);
	mounts_replace(trial->mounts, root, files, work);
	return stage_run(trial, &result, NULL) && result.status == 0;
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
		return advice_explain_failure(result.output->str, error);
	g_atomic_int_set(&works, true);
	return true;
}
