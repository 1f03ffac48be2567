/* geselle doctor: checks the installation, and starts no gateway for that. */
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include "auth/keyring.h"
#include "base/fd.h"
#include "cli/commands/commands.h"
#include "cli/commands/doctor_gateway.h"
#include "store/migrations.h"
#include "store/storage.h"
#include "tools/settings.h"
#include "tools/site/site.h"
#include "usage/usage.h"

#define SCARCE_BYTES (100 * MEGABYTE)

static void print_finding(void *faults, Health health, const char *line)
{
	static const char *const labels[] = {
		[HEALTH_OK] = "ok", [HEALTH_NOTE] = "note", [HEALTH_BROKEN] = "BROKEN"
	};

	*(int *)faults += health == HEALTH_BROKEN;
	printf("%-7s%s\n", labels[health], line);
	fflush(stdout);
}

static void check_configuration(const Checkup *checkup)
{
	g_autofree char *shown = path_abbreviate(checkup->config->path);

	if (g_file_test(checkup->config->path, G_FILE_TEST_EXISTS))
		health_say(checkup, HEALTH_OK, "configuration %s", shown);
	else
		health_say(checkup, HEALTH_NOTE,
			   "configuration %s: no such file, so the defaults hold", shown);
}

/* "FOLDER/." or, while that is absent, the same for the folder in which it would be made. */
static char *find_present(const char *folder)
{
	g_autofree char *inside = g_build_filename(folder, ".", NULL);
	g_autofree char *parent = g_path_get_dirname(folder);

	return access(inside, F_OK) < 0 && errno == ENOENT ? find_present(parent)
							   : g_steal_pointer(&inside);
}

static void check_state(const Checkup *checkup)
{
	const char *folder = checkup->config->state_dir;
	g_autofree char *shown = path_abbreviate(folder), *present = find_present(folder);
	struct stat status;

	if (access(present, W_OK) < 0)
		health_say(checkup, HEALTH_BROKEN,
			   "state %s: %s; set state_dir to a folder of yours", shown,
			   g_strerror(errno));
	else if (stat(folder, &status) < 0)
		health_say(checkup, HEALTH_OK, "state %s: made when first needed", shown);
	else if (status.st_uid != geteuid() || (status.st_mode & S_ISVTX))
		health_say(checkup, HEALTH_BROKEN,
			   "state %s: shared with other users; set state_dir to a folder of yours",
			   shown);
	else
		health_check_folders(checkup, "state", STRINGS(folder), true);
}

static void check_roots(const Checkup *checkup)
{
	const Config *config = checkup->config;
	g_auto(GStrv) roots = g_strdupv(config->roots);
	g_auto(GStrv) read_roots = g_strdupv(config->read_roots);

	for (guint i = 0; i < config->endpoints->len; i++) {
		const EndpointConfig *endpoint = config->endpoints->pdata[i];

		strv_foreach(root, endpoint->roots)
			strv_add(&roots, *root);
		strv_foreach(root, endpoint->read_roots)
			strv_add(&read_roots, *root);
	}
	health_check_folders(checkup, "root", (Strings)roots, true);
	health_check_folders(checkup, "read-only root", (Strings)read_roots, false);
	if (strv_is_empty((Strings)roots))
		health_say(checkup, HEALTH_NOTE,
			   "roots: none; stdio, run and call grant their working directory, but "
			   "HTTP clients need \"roots\" or 'geselle serve --root DIR'");
}

static void check_kernel(const Checkup *checkup)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };
	auto_fd int fd = (int)syscall(SYS_openat2, AT_FDCWD, "/", &how, sizeof how);

	if (fd >= 0)
		health_say(checkup, HEALTH_OK, "file cage: openat2 works");
	else
		health_say(checkup, HEALTH_BROKEN,
			   "file cage: openat2: %s; use Linux 5.6 or later, and in a container a "
			   "seccomp profile that allows the call",
			   g_strerror(errno));
}

static void check_disk(const Checkup *checkup)
{
	Figures figures = storage_measure(checkup->config);
	g_autofree char *used = g_format_size(figures.total.used);
	g_autofree char *budget = g_format_size(figures.total.limit);
	g_autofree char *present = find_present(checkup->config->state_dir), *room = NULL;
	g_autofree char *head = NULL;
	struct statvfs disk;
	gint64 available;

	if (statvfs(present, &disk) < 0)
		return; /* check_state() has said why */
	available = (gint64)(disk.f_bavail * disk.f_frsize);
	room = g_format_size(available);
	head = g_strdup_printf("disk: %s kept of %s, %s free", used, budget, room);
	if (figures.total.used >= figures.large_limit)
		health_say(checkup, HEALTH_BROKEN,
			   "%s, so nothing large can be stored; see 'geselle usage storage', and "
			   "raise storage.total_megabytes",
			   head);
	else if (available < SCARCE_BYTES)
		health_say(checkup, HEALTH_BROKEN, "%s; make room on the disk of state_dir", head);
	else if (available < figures.total.limit - figures.total.used)
		health_say(checkup, HEALTH_NOTE,
			   "%s, which is less than the budget; make room, or lower "
			   "storage.total_megabytes",
			   head);
	else
		health_say(checkup, HEALTH_OK, "%s", head);
}

static void check_databases(const Checkup *checkup)
{
	const Database *all[] = { &jobs_database, &keyring_database, &book_database };

	for (guint i = 0; i < G_N_ELEMENTS(all); i++) {
		g_autoptr(GError) error = NULL;

		if (!store_check(checkup->config->state_dir, all[i], &error))
			health_say(checkup, HEALTH_BROKEN, "%s: %s", all[i]->holds, error->message);
	}
}

/* NULL when there is no sound one. Opening migrates it, so no gateway may be running. */
static Store *open_jobs(const Checkup *checkup)
{
	const char *folder = checkup->config->state_dir;
	g_autofree char *path = g_build_filename(folder, jobs_database.file, NULL);

	return g_file_test(path, G_FILE_TEST_EXISTS) ? store_open(folder, &jobs_database, NULL)
						     : NULL;
}

/* The pool's log would say each fault a second time. */
static void check_upstreams(const Checkup *checkup)
{
	auto_fd int usual = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	auto_fd int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	Upstreams *pool;

	dup2(nowhere, STDERR_FILENO);
	pool = upstreams_new(checkup->config, NULL);
	health_check_upstreams(checkup, pool, true);
	upstreams_stop(pool);
	upstreams_free(pool);
	dup2(usual, STDERR_FILENO);
}

/* What a gateway would find if it started here and now. */
static void check_in_its_place(const Checkup *checkup, bool running)
{
	g_autoptr(Store) jobs = running ? NULL : open_jobs(checkup);
	g_autofree char *here = g_get_current_dir();
	g_autoptr(Config) config = config_for_folder(checkup->config, here);
	const Checkup project = { config, checkup->say, checkup->data };

	health_check_backends(&project, jobs, DOCTOR_SECONDS);
	health_check_agents(&project);
	health_check_features(&project);
	site_tool_check_health(checkup);
	check_upstreams(checkup);
}

/* A gateway has the environment that it was started with, so its own findings count. */
static void pass_on_findings(const Checkup *checkup, GatewayStatus *gateway)
{
	json_object *findings = json_get(gateway->report, "findings", json_type_array);
	int there = (int)json_get_int(gateway->report, "feature_faults", 0);

	for (gsize i = 0; i < json_length(findings); i++) {
		json_object *finding = json_object_array_get_idx(findings, i);
		Health health = CLAMP(json_get_int(finding, "health", 0), HEALTH_OK, HEALTH_BROKEN);

		checkup->say(checkup->data, health, json_get_string(finding, "line"));
	}
	if (there && health_count_feature_faults(checkup->config) < there)
		gateway->stale = "the gateway lacks a variable or a permission that this shell has";
}

static void advise_on_restart(const Checkup *checkup, const GatewayStatus *gateway, int faults)
{
	g_autofree char *how =
		gateway->supervised
			? g_strdup("run 'systemctl --user restart geselle'")
			: g_strdup_printf("run 'kill %d', and 'geselle serve' again if you use it",
					  gateway->pid);

	if (gateway->stale)
		health_say(checkup, HEALTH_NOTE, "restart: would help, since %s; %s. Jobs resume",
			   gateway->stale, how);
	else if (faults)
		health_say(checkup, HEALTH_NOTE, "restart: would not help; apply the fixes above");
	else
		health_say(checkup, HEALTH_OK, "restart: not needed");
}

static int refuse_configuration(const GError *error)
{
	g_autofree char *line = g_strconcat("configuration: ", error->message, NULL);
	int faults = 0;

	print_finding(&faults, HEALTH_BROKEN, line);
	print_finding(&faults, HEALTH_NOTE,
		      "restart: would not help; a running gateway keeps its last good "
		      "configuration, but a new one refuses to start on this");
	return EXIT_FAILURE;
}

int cli_doctor(int argc, char **argv)
{
	g_autofree char *path = NULL;
	g_autoptr(Config) config = NULL;
	g_autoptr(GError) error = NULL;
	g_auto(GatewayStatus) gateway = { 0 };
	int faults = 0;
	Checkup checkup = { .say = print_finding, .data = &faults };

	if (!cli_parse(&argc, &argv, "", NULL, &path))
		return EXIT_USAGE;
	if (argc > 1)
		return cli_fail(EXIT_USAGE, "unexpected argument '%s'; name a file with --config",
				argv[1]);
	checkup.config = config = settings_load(path, &error);
	if (!config)
		return refuse_configuration(error);
	check_configuration(&checkup);
	check_state(&checkup);
	check_disk(&checkup);
	check_databases(&checkup);
	check_roots(&checkup);
	check_kernel(&checkup);
	doctor_check_gateway(&checkup, path, &gateway);
	doctor_check_ports(&checkup, &gateway);
	doctor_check_service(&checkup, &gateway);
	if (gateway.report)
		pass_on_findings(&checkup, &gateway);
	else
		check_in_its_place(&checkup, gateway.running);
	advise_on_restart(&checkup, &gateway, faults);
	return faults ? EXIT_FAILURE : EXIT_SUCCESS;
}
