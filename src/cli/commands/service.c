#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/commands/commands.h"
#include "setup/host.h"
#include "setup/unit.h"
#include "tools/settings.h"

#define USAGE "install | uninstall | print"

static bool start(bool replaced, GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (unit_control(STRINGS("daemon-reload"), &failure) &&
	    (!replaced || unit_control(STRINGS("try-restart", UNIT_NAME), &failure)) &&
	    unit_control(STRINGS("enable", "--now", UNIT_NAME), &failure))
		return true;
	return error_set(
		error, ERR_FAILED,
		"the unit is written but not running: %s; run this again from a login of "
		"this user's own (not su or sudo), or without systemd keep 'geselle serve' "
		"running another way",
		failure->message);
}

static bool install(const char *path, const char *unit, GError **error)
{
	g_autofree char *before = host_read(path, error), *backup = NULL;
	g_autofree char *shown = path_abbreviate(path);

	if (!before)
		return false;
	if (g_str_equal(before, unit))
		printf("%s is up to date.\n", shown);
	else if (host_write(path, unit, false, &backup, error))
		printf("Wrote %s%s%s.\n", shown, backup ? "; the old one is " : "",
		       backup ? strrchr(backup, '/') + 1 : "");
	else
		return false;
	fflush(stdout);
	if (!start(backup, error))
		return false;
	puts("Enabled and started it. 'geselle doctor' checks it, and 'journalctl --user -u "
	     "geselle' has its log.");
	if (!unit_lingers())
		printf("It stops when you log out, until you run 'loginctl enable-linger %s'.\n",
		       g_get_user_name());
	return true;
}

static bool uninstall(const char *path, GError **error)
{
	if (!unit_is_set_up())
		return puts("The service is not installed.") >= 0;
	if (!unit_control(STRINGS("disable", "--now", UNIT_NAME), error))
		return false;
	if (unlink(path) < 0 && errno != ENOENT)
		return error_set_errno(error, "cannot remove '%s'", path);
	puts("Stopped and removed the service. The configuration and the jobs stay.");
	return unit_control(STRINGS("daemon-reload"), error);
}

int cli_service(int argc, char **argv)
{
	g_autofree char *config_path = NULL, *path = unit_locate(), *unit = NULL;
	g_autoptr(GError) error = NULL;
	g_autoptr(Config) config = NULL;
	g_auto(GStrv) given = NULL, roots = NULL;
	const GOptionEntry entries[] = {
		{ "root", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given,
		  "Grant this folder, as for 'geselle serve'; may be repeated", "DIR" },
		{ 0 },
	};

	if (!cli_parse(&argc, &argv, USAGE, entries, &config_path))
		return EXIT_USAGE;
	if (argc != 2 || !strv_has(STRINGS("install", "uninstall", "print"), argv[1]))
		return cli_fail(EXIT_USAGE, "usage: geselle service " USAGE);
	if (!host_resolve_roots((Strings)given, &roots, &error))
		return cli_fail(EXIT_USAGE, "%s", error->message);
	if (g_str_equal(argv[1], "uninstall"))
		uninstall(path, &error);
	else if ((config = settings_load(config_path, &error)))
		unit = unit_compose(config, (Strings)roots);
	if (unit && g_str_equal(argv[1], "print"))
		fputs(unit, stdout);
	else if (unit)
		install(path, unit, &error);
	return error ? cli_fail(EXIT_FAILURE, "%s", error->message) : EXIT_SUCCESS;
}
