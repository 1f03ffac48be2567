/* geselle secret: values come from standard input, never from arguments, and are never shown. */
#include <signal.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "base/error.h"
#include "base/textfile.h"
#include "cli/commands/commands.h"
#include "config/config.h"
#include "config/disk/secrets.h"

#define USAGE "set NAME | generate NAME | list | remove NAME"
#define MAX_VALUE_BYTES 65536
#define GENERATED_LENGTH 40 /* of five bits each */

static struct termios usual_terminal;

static void restore_terminal(void)
{
	tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual_terminal);
}

static void restore_and_die(int number)
{
	restore_terminal();
	raise(number);
}

/* A line, or several that were pasted together, without echo. */
static gsize read_typed(const char *name, char *buffer, gsize size)
{
	struct sigaction action = { .sa_handler = restore_and_die, .sa_flags = SA_RESETHAND };
	struct termios silent = usual_terminal;
	gsize length = 0;
	gssize got;

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGQUIT, &action, NULL);
	silent.c_lflag &= ~(tcflag_t)ECHO;
	tcsetattr(STDIN_FILENO, TCSAFLUSH, &silent);
	fprintf(stderr, "Value of %s (not shown): ", name);
	got = read(STDIN_FILENO, buffer, size);
	length = MAX(got, 0);
	/* The rest of a pasted text arrives at once; a last line without its end counts too. */
	silent.c_lflag &= ~(tcflag_t)ICANON;
	silent.c_cc[VMIN] = 0;
	silent.c_cc[VTIME] = 1;
	tcsetattr(STDIN_FILENO, TCSANOW, &silent);
	while (length < size && (got = read(STDIN_FILENO, buffer + length, size - length)) > 0)
		length += got;
	restore_terminal();
	fputc('\n', stderr);
	return length;
}

static char *read_value(const char *name, GError **error)
{
	g_autofree char *text = g_malloc0(MAX_VALUE_BYTES + 2);
	gsize length = tcgetattr(STDIN_FILENO, &usual_terminal) == 0
			       ? read_typed(name, text, MAX_VALUE_BYTES + 1)
			       : fread(text, 1, MAX_VALUE_BYTES + 1, stdin);

	if (length > MAX_VALUE_BYTES) {
		error_set(error, ERR_LIMIT, "the value is longer than %d bytes", MAX_VALUE_BYTES);
		return NULL;
	}
	if (!g_utf8_validate_len(text, length, NULL)) {
		error_set(
			error, ERR_INVALID,
			"the value is not UTF-8 text; save it as UTF-8, or pipe it through base64");
		return NULL;
	}
	while (length > 0 && strchr("\r\n", text[length - 1]))
		text[--length] = '\0';
	return g_strdup(textfile_skip_mark(text));
}

static bool set(const char *path, const char *name, GError **error)
{
	g_autofree char *value = secrets_check_name(name, error) ? read_value(name, error) : NULL;

	return value && secrets_change(path, name, value, true, error);
}

static bool generate(const char *path, const char *name, GError **error)
{
	g_autofree char *value = text_random(GENERATED_LENGTH);

	return secrets_change(path, name, value, false, error);
}

static bool drop(const char *path, const char *name, GError **error)
{
	return secrets_change(path, name, NULL, true, error);
}

static bool list(const char *path, const char *unused, GError **error)
{
	g_autoptr(GHashTable) secrets = secrets_load(path, NULL, error);
	g_autoptr(GList) names =
		secrets ? g_list_sort(g_hash_table_get_keys(secrets), (GCompareFunc)strcmp) : NULL;

	for (GList *name = names; name; name = name->next)
		puts(name->data);
	return secrets;
}

static const struct {
	const char *name;
	bool (*run)(const char *path, const char *name, GError **error);
	const char *done; /* NULL for the one that takes no name */
} actions[] = {
	{ "set", set, "set in" },
	{ "generate", generate, "generated in" },
	{ "remove", drop, "removed from" },
	{ "list", list },
};

int cli_secret(int argc, char **argv)
{
	g_autofree char *named = NULL, *config = NULL, *path = NULL;
	g_autoptr(GError) error = NULL;

	if (!cli_parse(&argc, &argv, USAGE, NULL, &named))
		return EXIT_USAGE;
	config = config_locate(named);
	path = secrets_locate(config);
	for (guint i = 0; argc > 1 && i < G_N_ELEMENTS(actions); i++) {
		if (!g_str_equal(argv[1], actions[i].name) || argc != (actions[i].done ? 3 : 2))
			continue;
		if (!actions[i].run(path, actions[i].done ? argv[2] : NULL, &error))
			return cli_fail(EXIT_FAILURE, "%s", error->message);
		if (actions[i].done)
			printf("%s %s %s\n", argv[2], actions[i].done, path);
		return EXIT_SUCCESS;
	}
	if (argc > 3 && g_str_equal(argv[1], "set"))
		return cli_fail(
			EXIT_USAGE,
			"a value is never an argument, where other users and the shell's "
			"history see it; run 'geselle secret set NAME', and type or pipe it in");
	return cli_fail(EXIT_USAGE, "usage: geselle secret " USAGE);
}
