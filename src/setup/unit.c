#include "setup/unit.h"

#include <unit_template.h> /* made from packaging/geselle.service.in */

#include "base/error.h"
#include "setup/host.h"

#define PLAIN G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._-:=+"

static char *locate(const char *name)
{
	return g_build_filename(g_get_user_config_dir(), "systemd", "user", name, NULL);
}

char *unit_locate(void)
{
	return locate(UNIT_NAME);
}

bool unit_is_set_up(void)
{
	g_autofree char *unit = unit_locate(), *link = locate("default.target.wants/" UNIT_NAME);

	return g_file_test(unit, G_FILE_TEST_EXISTS) || g_file_test(link, G_FILE_TEST_EXISTS);
}

/* systemd expands % everywhere, and $ in a command's arguments; `doubled` lists which apply. */
static void append_word(GString *out, const char *word, const char *doubled)
{
	const char *quote = word[strspn(word, PLAIN)] ? "\"" : "";

	g_string_append(out, quote);
	for (; *word; word++) {
		if (g_ascii_iscntrl(*word) || strchr("\"\\", *word))
			g_string_append_printf(out, "\\x%02x", *word);
		else
			g_string_append_c(out, *word);
		if (strchr(doubled, *word))
			g_string_append_c(out, *word);
	}
	g_string_append(out, quote);
}

static void append_command(GString *out, const Config *config, Strings roots)
{
	g_autoptr(GStrvBuilder) builder = host_command(config, "serve");
	g_auto(GStrv) words = NULL;

	strv_foreach(root, roots)
		g_strv_builder_add_many(builder, "--root", *root, NULL);
	words = g_strv_builder_end(builder);
	append_word(out, words[0], "%");
	strv_foreach(word, words + 1)
		append_word(g_string_append_c(out, ' '), *word, "%$");
}

/* A service's own PATH lacks the user's toolchains, which checks and upstreams need. */
static void append_environment(GString *out)
{
	g_auto(GStrv) names = host_variables();

	if (g_getenv("PATH"))
		strv_add(&names, "PATH");
	strv_foreach(name, names) {
		g_autofree char *pair = g_strconcat(*name, "=", g_getenv(*name), NULL);

		append_word(g_string_append(out, "Environment="), pair, "%");
		g_string_append_c(out, '\n');
	}
}

char *unit_compose(const Config *config, Strings roots)
{
	g_auto(GStrv) parts = g_strsplit(UNIT_TEMPLATE, "@", -1);
	GString *out = g_string_new(NULL);

	strv_foreach(part, parts) {
		if (g_str_equal(*part, "command"))
			append_command(out, config, roots);
		else if (g_str_equal(*part, "environment"))
			append_environment(out);
		else
			g_string_append(out, *part);
	}
	return g_string_free(out, FALSE);
}

/* What the program printed, if it succeeded. */
static char *run(Strings command, Strings arguments, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autofree char *out = NULL, *complaint = NULL, *line = NULL, *excerpt = NULL;
	g_auto(GStrv) argv = NULL;
	int status;

	g_strv_builder_addv(builder, (const char **)command);
	strv_foreach(argument, arguments)
		g_strv_builder_add(builder, *argument);
	argv = g_strv_builder_end(builder);
	if (!g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &out, &complaint,
			  &status, error))
		return NULL;
	if (status == 0)
		return g_steal_pointer(&out);
	line = g_strjoinv(" ", argv);
	excerpt = text_excerpt(g_strstrip(*complaint ? complaint : out), 400);
	error_set(error, ERR_FAILED, "'%s' says: %s", line, excerpt);
	return NULL;
}

bool unit_control(Strings arguments, GError **error)
{
	g_autofree char *out = run(STRINGS("systemctl", "--user"), arguments, error);

	return out;
}

bool unit_lingers(void)
{
	g_autofree char *out =
		run(STRINGS("loginctl", "show-user", g_get_user_name(), "--property=Linger"), NULL,
		    NULL);

	return out && strstr(out, "yes");
}
