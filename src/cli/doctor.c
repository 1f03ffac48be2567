/* geselle doctor: checks the installation from outside, without starting a gateway. */
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "cli/cli.h"
#include "toolbox/toolbox.h"
#include "tools/catalog.h"
#include "tools/health.h"

#define PROBE_SECONDS 4

static void print_finding(void *broken, Health health, const char *line)
{
	static const char *const labels[] = {
		[HEALTH_OK] = "ok", [HEALTH_NOTE] = "note", [HEALTH_BROKEN] = "BROKEN"
	};

	*(bool *)broken |= health == HEALTH_BROKEN;
	printf("%-7s%s\n", labels[health], line);
	fflush(stdout);
}

static void check_configuration(const Checkup *checkup)
{
	const Config *config = checkup->config;
	g_autoptr(GError) error = NULL;
	g_autoptr(Toolbox) toolbox = toolbox_new(config, catalog_modules(), &error);
	g_autofree char *shown = path_abbreviate(config->path);

	if (!toolbox)
		health_say(checkup, HEALTH_BROKEN, "configuration: %s", error->message);
	else if (g_file_test(config->path, G_FILE_TEST_EXISTS))
		health_say(checkup, HEALTH_OK, "configuration %s", shown);
	else
		health_say(checkup, HEALTH_NOTE,
			   "configuration %s: no such file, so the defaults hold", shown);
}

/* Whether `folder` can be written to or, if it is absent, be made. Sets errno. */
static bool may_write(const char *folder)
{
	g_autofree char *inside = g_build_filename(folder, ".", NULL);
	g_autofree char *parent = g_path_get_dirname(folder);

	return access(inside, W_OK) == 0 || (errno == ENOENT && may_write(parent));
}

static void check_state(const Checkup *checkup)
{
	const char *folder = checkup->config->state_dir;
	g_autofree char *shown = path_abbreviate(folder);
	struct stat status;

	if (!may_write(folder))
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

int cli_doctor(int argc, char **argv)
{
	g_autofree char *path = NULL;
	g_autoptr(Config) config = NULL;
	g_autoptr(GError) error = NULL;
	bool broken = false;
	Checkup checkup = { .say = print_finding, .data = &broken };

	if (!cli_parse(&argc, &argv, "", NULL, &path))
		return EXIT_USAGE;
	if (argc > 1)
		return cli_fail(EXIT_USAGE, "unexpected argument '%s'; name a file with --config",
				argv[1]);
	checkup.config = config = config_load(path, &error);
	if (!config) {
		g_prefix_error(&error, "configuration: ");
		print_finding(&broken, HEALTH_BROKEN, error->message);
		return EXIT_FAILURE;
	}
	check_configuration(&checkup);
	check_state(&checkup);
	check_roots(&checkup);
	check_kernel(&checkup);
	health_check_backends(&checkup, PROBE_SECONDS);
	health_check_features(&checkup);
	return broken ? EXIT_FAILURE : EXIT_SUCCESS;
}
