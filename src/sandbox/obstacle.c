/*
 * Tells whether a command has failed for want of something that the cage keeps from it. Its words
 * only suggest paths; the disk and the mounts say whether one is there outside, and not inside.
 */
#include "sandbox/obstacle.h"

#include <stdlib.h>

#include "sandbox/inside.h"
#include "sandbox/toolchains/git.h"
#include "sandbox/toolchains/programs.h"
#include "sandbox/toolchains/settings.h"

#define READ_BYTES (32 << 10) /* at each end of the output */
#define MAX_CANDIDATES 2000

#define MISSING                                                                                    \
	"(?i)no such file|(:|command|file|directory|path|module) not found|not exist|ENOENT|"      \
	"(cannot|could not|can't) (find|open)|nicht gefunden"
#define WARNING "(?i)warn(ing|ung)?\\b"
#define NO_NETWORK                                                                                 \
	"(?i)connection refused|ECONNREFUSED|network is unreachable|name resolution|"              \
	"offline mode|ENOTCACHED|connectivity is disabled"

typedef struct {
	const Stage *stage;
	CommandResult *result;
	bool cannot_start; /* the shell could not run some program */
	int candidates;
} Search;

/* Not what is closed to every root, a socket, or what a run in the terminal has left in /tmp. */
static bool may_be_granted(const Stage *stage, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autoptr(Cage) trial = NULL;

	if (path_is_within_any(path, STRINGS("/proc", "/dev", "/sys")) ||
	    !g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR) ||
	    strv_has(STRINGS("/tmp", "/var/tmp"), folder) || path_is_within(g_get_home_dir(), path))
		return false;
	trial = cage_new(stage->config, NULL, STRINGS(folder), NULL);
	return cage_judge(trial, path) != ACCESS_NONE;
}

/* A program needs its installation. */
static char *choose_grant(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path), *prefix = g_path_get_dirname(folder);

	if (!g_str_has_suffix(folder, "/bin"))
		return g_strdup(path);
	return path_is_within(g_get_home_dir(), prefix) || g_str_has_suffix(prefix, "/.local")
		       ? g_steal_pointer(&folder)
		       : g_steal_pointer(&prefix);
}

/* `is_missed` says that the command has complained of the absolute `path`. */
static void weigh_path(Search *search, const char *path, bool is_missed)
{
	const Stage *stage = search->stage;
	g_autofree char *real = search->candidates++ < MAX_CANDIDATES ? realpath(path, NULL) : NULL;
	g_autofree char *note = NULL, *grant = NULL;

	if (real && strv_has((Strings)stage->hidden, real) &&
	    path_is_within_any(real, cage_roots(stage->cage))) {
		note = g_strdup_printf("'%s' is closed, so commands cannot read it; if they need "
				       "it, the owner can name it in 'files.readable'",
				       cage_shorten(stage->cage, real));
		strv_add(&search->result->notes, note);
		return;
	}
	if (!real || mounts_show(stage->mounts, real) || !may_be_granted(stage, real))
		return;
	grant = choose_grant(real);
	note = g_strdup_printf("commands do not see '%s'; the owner can add '%s' to "
			       "'sandbox.read_paths'",
			       real, grant);
	/* A word such as "/media" is more often a page of a site. */
	is_missed &= strrchr(real, '/') != real;
	if (is_missed && !search->result->obstacle)
		search->result->obstacle = g_strdup(note);
	if (!is_missed)
		strv_add(&search->result->doubts, note);
}

static void weigh_program(Search *search, const char *path)
{
	g_autofree char *script = NULL, *interpreter = NULL;

	if (!programs_is_one(path))
		return;
	weigh_path(search, path, true);
	script = settings_read(path);
	interpreter = settings_search(script, "\\A#! *\\K/\\S+");
	if (interpreter)
		weigh_path(search, interpreter, true);
}

static char *find_on_path(const Search *search, const char *name)
{
	const char *path = g_environ_getenv((GStrv)search->stage->command->env, "PATH");
	g_auto(GStrv) folders = g_strsplit(path ?: "", ":", -1);

	strv_foreach(folder, folders) {
		g_autofree char *file = g_build_filename(*folder, name, NULL);

		if (*file == '/' && programs_is_one(file))
			return g_steal_pointer(&file);
	}
	return NULL;
}

static void weigh_word(Search *search, const char *word, bool is_missed)
{
	g_autofree char *expanded = path_expand(word);
	g_autofree char *path = g_canonicalize_filename(expanded, search->stage->start);
	g_autofree char *program = NULL;

	weigh_path(search, path, is_missed);
	if (search->cannot_start && search->candidates < MAX_CANDIDATES)
		program = strchr(word, '/') ? g_strdup(path) : find_on_path(search, word);
	if (program)
		weigh_program(search, program);
}

/* Once with spaces as a part of names, and once without. */
static void weigh_line(Search *search, const char *line, bool is_missed)
{
	strv_foreach(separators, STRINGS("'\"`:", "'\"`: \t\r\n=,;()<>|&")) {
		g_auto(GStrv) words = g_strsplit_set(line, *separators, -1);

		for (GStrv word = words; *word && search->candidates < MAX_CANDIDATES; word++) {
			if (*g_strstrip(*word) && strlen(*word) < PATH_MAX)
				weigh_word(search, *word, is_missed);
		}
	}
}

static char *read_ends(const CommandResult *result)
{
	const GString *output = result->errors->len ? result->errors : result->output;
	gsize head = MIN(output->len, READ_BYTES), tail = MAX(head, output->len - head);

	return g_strdup_printf("%.*s\n%s", (int)head, output->str, output->str + tail);
}

static void add_doubts(const Stage *stage, const char *said, CommandResult *result)
{
	g_autofree char *closed = NULL;

	if (stage->tracked)
		closed = g_strdup_printf("commands cannot read the closed file '%s'; if they need "
					 "it, the owner can name it in 'files.readable'",
					 cage_shorten(stage->cage, stage->tracked[0]));
	if (closed)
		strv_add(&result->doubts, closed);
	if (!stage->command->network && g_regex_match_simple(NO_NETWORK, said, G_REGEX_RAW, 0))
		strv_add(&result->doubts, "commands reach no service of this machine or another; "
					  "the owner can give the endpoint 'network'");
}

/* No change to the project brings a program that the command itself calls by its bare name. */
static void weigh_absence(Search *search, const char *said, const char *words)
{
	g_autofree char *name =
		settings_search(said, "(?m)^bash: .*: \\K[\\w.+-]+(?=: command not found$)");
	g_autofree char *program = name ? find_on_path(search, name) : NULL;
	g_auto(GStrv) called = g_strsplit_set(words, "'\" \t\n;&|()", -1);

	if (name && !program && search->cannot_start && !search->result->obstacle &&
	    strv_has((Strings)called, name))
		search->result->obstacle = g_strdup_printf(
			"no folder of PATH has '%s'; install it, or call it by its path", name);
}

void obstacle_find(const Stage *stage, CommandResult *result)
{
	Search search = { stage, result, result->status == 126 || result->status == 127 };
	g_autofree char *said = read_ends(result), *repository = NULL;
	g_autofree char *words = command_print(stage->command);
	g_autoptr(GRegex) missing = g_regex_new(MISSING, G_REGEX_RAW, 0, NULL);
	g_autoptr(GRegex) warning = g_regex_new(WARNING, G_REGEX_RAW, 0, NULL);
	g_auto(GStrv) lines = g_strsplit(said, "\n", -1);

	if (g_regex_match_simple("(?i)(not a|kein) git.repository", said, G_REGEX_RAW, 0))
		repository = git_find_unseen(stage->cage, stage->start);
	if (repository)
		result->obstacle = g_strdup_printf(
			"the Git repository lies outside the roots; the owner can add '%s' to "
			"'sandbox.read_paths'",
			repository);
	weigh_line(&search, words, false);
	strv_foreach(line, lines) {
		if (g_regex_match(missing, *line, 0, NULL))
			weigh_line(&search, *line, !g_regex_match(warning, *line, 0, NULL));
	}
	weigh_absence(&search, said, words);
	add_doubts(stage, said, result);
}
