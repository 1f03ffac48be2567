#include "commands/program.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/fd.h"
#include "cage/cage.h"

#define MAX_LINKS 40

/* clang-format off */
/* Who and where the user is, and how to print. With no display named, nothing opens a window. */
static const char *const passed_variables[] = {
	"HOME", "USER", "LOGNAME", "LANG", "LANGUAGE", "LC_*", "TZ", "TMPDIR", "XDG_CACHE_HOME",
	"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR", NULL
};

/* A file among the arguments is taken for a script, unless its name says that it holds data. */
static const char *const data_files[] = {
	"*.db", "*.sqlite", "*.sqlite3", "*.duckdb", "*.parquet", "*.csv", "*.tsv", "*.jsonl",
	"*.txt", "*.md", "*.log", NULL
};

/* A folder is taken for data, unless one of these gets it before it is told what to run. */
static const char *const launchers[] = {
	"python*", "pypy*", "uv", "uvx", "pipx", "poetry", "node", "nodejs", "npm", "npx", "pnpm", "yarn",
	"tsx", "deno", "bun", "bunx", "go", "java", "ruby", "perl", "make", "cd", "PYTHONPATH", NULL
};
static const char *const fillers[] = { "-*", "run", "exec", "tool", "3.*", NULL };
static const char *const options_with_values[] = {
	"-C", "-I", "-cp", "--cwd", "--dir", "--directory", "--from", "--prefix", "--project", "--with*",
	NULL
};
/* clang-format on */

typedef struct {
	Cage *cage;
	const char *folder; /* of the configuration */
} Guard;

static Cage *cage_of_all_roots(const Config *config, Strings more)
{
	g_auto(GStrv) roots = g_strdupv((GStrv)more);

	strv_foreach(root, config->roots)
		strv_add(&roots, *root);
	for (guint i = 0; i < config->endpoints->len; i++) {
		strv_foreach(root, ((EndpointConfig *)config->endpoints->pdata[i])->roots)
			strv_add(&roots, *root);
	}
	return cage_new(config, (Strings)roots, NULL, NULL);
}

static const char *root_of(const Guard *guard, const char *canonical)
{
	strv_foreach(root, cage_roots(guard->cage)) {
		if (path_is_within(canonical, *root) &&
		    cage_judge(guard->cage, canonical) != ACCESS_NONE)
			return *root;
	}
	return NULL;
}

/* The root in which `path` lies, or any link on the way to it, which could be bent; or NULL. */
static const char *find_root(const Guard *guard, const char *path, int *links)
{
	g_autofree char *parent = g_path_get_dirname(path), *name = g_path_get_basename(path);
	g_autofree char *real_parent = realpath(parent, NULL), *here = NULL, *target = NULL;
	const char *root = NULL;

	if (!real_parent || g_str_equal(parent, path))
		return NULL;
	here = g_canonicalize_filename(name, real_parent);
	target = *links < MAX_LINKS ? g_file_read_link(here, NULL) : NULL;
	if (target) {
		g_autofree char *next =
			g_build_filename(*target == '/' ? "/" : real_parent, target, NULL);

		++*links;
		root = root_of(guard, here);
		root = root ? root : find_root(guard, next, links);
	}
	return root || g_str_equal(parent, real_parent) ? root : find_root(guard, parent, links);
}

static const char *writable_root(const Guard *guard, const char *path)
{
	g_autofree char *real = realpath(path, NULL);
	const char *root = root_of(guard, real ? real : path);

	return root ? root : find_root(guard, path, &(int){ 0 });
}

static bool check_place(const Guard *guard, const char *path, GError **error)
{
	const char *root = writable_root(guard, path);

	return !root ||
	       error_set(error, ERR_DENIED,
			 "'%s' lies in the writable root %s, where a model could change it, "
			 "and would run outside the cage; move it out of that root",
			 path, root);
}

static char *locate(const Guard *guard, const char *word)
{
	g_autofree char *expanded = path_expand(word);

	return g_canonicalize_filename(expanded, guard->folder);
}

/* The gateway's PATH, less the folders in which a model could plant a program. */
static GStrv safe_path(const Guard *guard, GStrv *unsafe)
{
	g_auto(GStrv) all =
		g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "/usr/bin:/bin", ":", -1);
	GStrv safe = NULL;

	strv_foreach(folder, all) {
		if (g_path_is_absolute(*folder))
			strv_add(writable_root(guard, *folder) ? unsafe : &safe, *folder);
	}
	return safe;
}

static char *find_in(Strings folders, const char *name)
{
	strv_foreach(folder, folders) {
		g_autofree char *path = g_build_filename(*folder, name, NULL);

		if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, X_OK) == 0)
			return g_steal_pointer(&path);
	}
	return NULL;
}

/* One that only a writable folder has is found too, to be refused for that reason. */
static char *find_program(const Guard *guard, const char *name, Strings path, Strings unsafe,
			  GError **error)
{
	g_autofree char *beside = locate(guard, name);
	char *found = strchr(name, '/') ? NULL : find_in(path, name);

	if (!found && g_file_test(beside, G_FILE_TEST_IS_REGULAR))
		found = g_steal_pointer(&beside);
	if (!found && !strchr(name, '/'))
		found = find_in(unsafe, name);
	if (!found && strchr(name, ' '))
		error_set(error, ERR_NOT_FOUND,
			  "there is no program '%s'; give the command as a list, a word an item",
			  name);
	else if (!found)
		error_set(error, ERR_NOT_FOUND,
			  "there is no program '%s' in %s%s; install it, or give its whole path",
			  name, guard->folder, strchr(name, '/') ? "" : " or on the PATH");
	return found;
}

/* Where a reading of the command line stands. */
typedef struct {
	bool launching, at_value;
} Reading;

static bool check_word(const Guard *guard, Reading reading, const char *word, Program *program,
		       GError **error)
{
	g_autofree char *path = locate(guard, word);

	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return !reading.launching || check_place(guard, path, error);
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
	    (strv_matches(data_files, path) && access(path, X_OK) != 0))
		return true;
	strv_add(&program->files, path);
	return check_place(guard, path, error);
}

static Reading read_on(Reading reading, const char *word)
{
	g_autofree char *name = g_path_get_basename(word);

	return (Reading){
		.launching =
			strv_matches(launchers, name) ||
			(reading.launching && (reading.at_value || strv_matches(fillers, word))),
		.at_value = strv_matches(options_with_values, word),
	};
}

/* An argument as a whole, and the parts of one such as "--require=x.js" or a shell's line. */
static bool check_argument(const Guard *guard, Reading *reading, const char *argument,
			   Program *program, GError **error)
{
	g_auto(GStrv) words = g_strsplit_set(argument, " \t\r\n=:;&|()<>\"'", -1);
	Reading part = *reading;

	if (*argument && !check_word(guard, *reading, argument, program, error))
		return false;
	strv_foreach(word, words) {
		if (**word && !check_word(guard, part, *word, program, error))
			return false;
		part = **word ? read_on(part, *word) : part;
	}
	*reading = reading->at_value ? read_on(*reading, argument) : part;
	return true;
}

/* A script's first line may name an interpreter in a project's virtual environment. */
static bool check_interpreter(const Guard *guard, Program *program, GError **error)
{
	auto_fd int fd = open(program->argv[0], O_RDONLY | O_CLOEXEC);
	char line[256] = "";

	if (read(fd, line, sizeof line - 1) < 0 || !g_str_has_prefix(line, "#!"))
		return true;
	line[strcspn(line, "\n")] = '\0';
	return check_argument(guard, &(Reading){ 0 }, line + strlen("#!"), program, error);
}

/* No shell expands "~" for us; and away from the configuration's folder, files need their path. */
static char *spell_out(const Guard *guard, const Program *program, const char *argument)
{
	g_autofree char *path = locate(guard, argument);
	bool moved = !g_str_equal(program->folder, guard->folder);

	if (g_str_has_prefix(argument, "~/") ||
	    (moved && (g_file_test(path, G_FILE_TEST_IS_REGULAR) || *argument == '.')))
		return g_steal_pointer(&path);
	return g_strdup(argument);
}

static GStrv build_environment(Strings path)
{
	g_auto(GStrv) names = g_listenv();
	g_autofree char *joined = strv_join(path, ":");
	GStrv env = g_environ_setenv(NULL, "PATH", joined, TRUE);

	strv_foreach(name, names) {
		if (strv_matches(passed_variables, *name))
			env = g_environ_setenv(env, *name, g_getenv(*name), TRUE);
	}
	/* A server that wants its user to sign in then prints the address. */
	return g_environ_setenv(env, "BROWSER", "false", TRUE);
}

bool program_resolve(const Config *config, Strings roots, Strings command, Program *program,
		     GError **error)
{
	g_autoptr(Cage) cage = cage_of_all_roots(config, roots);
	g_autofree char *folder = g_path_get_dirname(config->path);
	const Guard guard = { cage, folder };
	Reading reading = read_on((Reading){ 0 }, *command);
	g_auto(GStrv) unsafe = NULL;
	g_auto(GStrv) path = safe_path(&guard, &unsafe);
	/* Interpreters load modules from where they run. */
	bool usable = g_file_test(folder, G_FILE_TEST_IS_DIR) && !writable_root(&guard, folder);

	program->folder = g_strdup(usable ? folder : "/");
	program->env = build_environment((Strings)path);
	program->argv = g_new0(char *, g_strv_length((GStrv)command) + 1);
	program->argv[0] = find_program(&guard, *command, (Strings)path, (Strings)unsafe, error);
	if (!program->argv[0] || !check_place(&guard, program->argv[0], error))
		return false;
	strv_add(&program->files, program->argv[0]);
	for (guint i = 1; command[i]; i++) {
		if (!check_argument(&guard, &reading, command[i], program, error))
			return false;
		program->argv[i] = spell_out(&guard, program, command[i]);
	}
	return check_interpreter(&guard, program, error);
}

void program_clear(Program *program)
{
	g_strfreev(program->argv);
	g_strfreev(program->env);
	g_strfreev(program->files);
	g_free(program->folder);
	*program = (Program){ 0 };
}
