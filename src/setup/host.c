#include "setup/host.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/textfile.h"

#define MAX_FILE_BYTES (32 << 20)

/* A link on the PATH is the name that lasts when an upgrade moves the file. */
static char *find_program(void)
{
	g_autofree char *own = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *listed = g_find_program_in_path("geselle");
	g_autofree char *real = listed ? realpath(listed, NULL) : NULL;

	return g_strdup(g_strcmp0(real, own) == 0 && g_path_is_absolute(listed) ? listed : own);
}

GStrvBuilder *host_command(const Config *config, const char *subcommand)
{
	g_autofree char *program = find_program();
	g_autofree char *usual = path_expand("~/.config/geselle/config.json");
	GStrvBuilder *command = g_strv_builder_new();

	g_strv_builder_add_many(command, program, subcommand, NULL);
	if (!g_str_equal(config->path, usual))
		g_strv_builder_add_many(command, "--config", config->path, NULL);
	return command;
}

GStrv host_variables(void)
{
	g_autofree char *usual = path_expand("~/.local/state");
	GStrv names = NULL;

	if (!g_str_equal(g_get_user_state_dir(), usual))
		strv_add(&names, "XDG_STATE_HOME");
	return names;
}

char *host_read(const char *path, GError **error)
{
	g_autofree char *text = textfile_read(path, MAX_FILE_BYTES, error);

	if (text && strchr(text, '\r') && !strchr(text, '\n')) {
		error_set(error, ERR_INVALID, "%s: its lines end in CR alone; save it with LF",
			  path);
		return NULL;
	}
	return g_steal_pointer(&text);
}

static bool is_taken(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0;
}

/* Such files hold keys, so the copy is its owner's alone. */
static char *back_up(const char *path, GError **error)
{
	g_autofree char *copy = g_strconcat(path, ".bak", NULL), *bytes = NULL;
	gsize length;

	for (int number = 2; is_taken(copy); number++)
		text_take(&copy, g_strdup_printf("%s.bak.%d", path, number));
	if (!g_file_get_contents(path, &bytes, &length, error) ||
	    !g_file_set_contents_full(copy, bytes, (gssize)length, G_FILE_SET_CONTENTS_DURABLE,
				      0600, error))
		return NULL;
	return g_steal_pointer(&copy);
}

bool host_write(const char *path, const char *text, bool secret, char **backup, GError **error)
{
	g_autofree char *copy = NULL;
	struct stat status;

	if (stat(path, &status) == 0) {
		if (secret && chmod(path, status.st_mode & S_IRWXU) < 0)
			return error_set_errno(error, "cannot close '%s' to other users", path);
		copy = back_up(path, error);
		if (!copy)
			return false;
	}
	if (!textfile_write(path, text, error)) {
		if (copy)
			unlink(copy);
		return false;
	}
	*backup = g_steal_pointer(&copy);
	return true;
}

char *host_number_name(const char *stem, int number)
{
	return number == 1 ? g_strdup(stem) : g_strdup_printf("%s-%d", stem, number);
}

bool host_resolve_roots(Strings given, GStrv *roots, GError **error)
{
	strv_foreach(root, given) {
		g_autofree char *expanded = path_expand(*root);
		g_autofree char *real = realpath(expanded, NULL);

		if (!real || !g_file_test(real, G_FILE_TEST_IS_DIR))
			return error_set(error, ERR_INVALID, "--root '%s' is not a folder", *root);
		strv_add(roots, real);
	}
	return true;
}
