/* geselle config: works on the files, so it needs no gateway and can mend what stops one. */
#include <stdlib.h>

#include "cli/commands/commands.h"
#include "config/reference.h"
#include "config/report.h"
#include "modules/modules.h"
#include "tools/settings.h"

#define USAGE "get [KEY] | set KEY VALUE... | unset KEY... | check | schema | reference"

typedef struct {
	char *path, *project, *revision;
	gboolean bare;
	Strings words; /* those after the action */
	int count;
} Request;

static void request_clear(Request *request)
{
	g_free(request->path);
	g_free(request->project);
	g_free(request->revision);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static Config *choose_here(const Config *central)
{
	g_autofree char *folder = g_get_current_dir();

	return config_for_folder(central, folder);
}

static bool show_bare(const Config *config, const char *key, GString *out, GError **error)
{
	g_autoptr(GPtrArray) rows = settings_list(config, key, error);
	const Setting *row = rows && rows->len == 1 ? *rows->pdata : NULL;
	g_autoptr(json_object) value = row && row->value ? json_parse(row->value, -1, NULL) : NULL;

	if (!row)
		return rows &&
		       error_set(error, ERR_INVALID, "--value takes one key; name it in full");
	g_string_append(out, json_object_is_type(value, json_type_string)
				     ? json_object_get_string(value)
				     : row->value ?: "");
	return true;
}

static bool get(const Request *request, GString *out, GError **error)
{
	g_autoptr(Config) central = settings_load(request->path, error);
	g_autoptr(Config) config = NULL;

	if (central)
		config = request->project ? config_for_project(central, request->project, error)
					  : choose_here(central);
	return config && (request->bare ? show_bare : config_report_settings)(
				 config, *request->words, out, error);
}

/* Setting a key of a misspelt entry is valid, since that is how an entry is made. */
static void note_new_entries(const Config *before, const ConfigChange *change, GString *out)
{
	g_autoptr(Config) target =
		before ? config_for_project(before, change->project, NULL) : NULL;

	for (const ConfigEdit *edit = change->edits; target && edit->key; edit++) {
		g_autoptr(GPtrArray) rows = settings_list(target, edit->key, NULL);

		if (!rows && edit->value)
			g_string_append_printf(out, "\nnote: %s is in a new entry", edit->key);
	}
}

static bool change_keys(const Request *request, int stride, GString *out, GError **error)
{
	g_autofree ConfigEdit *edits = g_new0(ConfigEdit, request->count + 1);
	g_autofree char *folder = g_get_current_dir();
	const ConfigChange change = { .edits = edits,
				      .folder = folder,
				      .project = request->project,
				      .revision = request->revision };
	g_autoptr(Config) before = config_load(request->path, NULL);
	g_autoptr(Config) changed = NULL;
	g_autoptr(Config) here = NULL;

	for (int i = 0; i < request->count; i += stride)
		edits[i / stride] = (ConfigEdit){ request->words[i],
						  stride > 1 ? request->words[i + 1] : NULL };
	changed = settings_change(request->path, NULL, &change, error);
	if (!changed)
		return false;
	here = choose_here(changed);
	config_report_change(changed, &change, here->project, out);
	note_new_entries(before, &change, out);
	return true;
}

static bool set(const Request *request, GString *out, GError **error)
{
	return change_keys(request, 2, out, error);
}

static bool unset(const Request *request, GString *out, GError **error)
{
	return change_keys(request, 1, out, error);
}

/* A broken one does not stop the gateway, which leaves it out. */
static void check_modules(const Config *config, GString *out)
{
	g_autoptr(GPtrArray) files = modules_read(config->path, NULL);

	for (guint i = 0; i < files->len; i++) {
		const ModuleFile *file = files->pdata[i];
		g_auto(GStrv) faults = modules_list_faults(config, file);

		if (file->problem)
			g_string_append_printf(out, "\nwarning: broken module: %s", file->problem);
		else
			g_string_append_printf(out, "\nmodule %s is valid", file->name);
		strv_foreach(fault, faults)
			g_string_append_printf(out, "\nwarning: %s", *fault);
	}
}

static bool check(const Request *request, GString *out, GError **error)
{
	g_autoptr(Config) central = settings_load(request->path, error);
	g_auto(GStrv) projects = central ? config_projects(central) : NULL;

	if (!central)
		return false;
	g_string_append_printf(out, "%s %s", central->path,
			       g_file_test(central->path, G_FILE_TEST_EXISTS)
				       ? "is valid"
				       : "does not exist, so the defaults hold");
	strv_foreach(name, projects) {
		g_autoptr(Config) project = config_for_project(central, *name, NULL);

		g_string_append_printf(out, "\nproject %s is valid", *name);
		strv_foreach(root, project->root) {
			if (!g_file_test(*root, G_FILE_TEST_IS_DIR))
				g_string_append_printf(out, "\nwarning: its root %s is no folder",
						       *root);
		}
	}
	check_modules(central, out);
	return true;
}

static bool schema(const Request *request, GString *out, GError **error)
{
	g_autofree char *text = reference_schema();

	return g_string_append(out, g_strchomp(text));
}

static bool reference(const Request *request, GString *out, GError **error)
{
	g_autofree char *text = reference_page();

	return g_string_append(out, g_strchomp(text));
}

static const struct {
	const char *name;
	bool (*run)(const Request *request, GString *out, GError **error);
	int least, most, stride; /* words */
} actions[] = {
	{ "get", get, 0, 1, 1 },
	{ "set", set, 2, G_MAXINT, 2 },
	{ "unset", unset, 1, G_MAXINT, 1 },
	{ "check", check, 0, 0, 1 },
	{ "schema", schema, 0, 0, 1 },
	{ "reference", reference, 0, 0, 1 },
};

/* GOption would take a value such as -1 for an option, so it sees that without its dash. */
static char **hide_dashes(char **argv, int argc)
{
	char **words = g_memdup2(argv, (argc + 1) * sizeof(char *));

	for (int i = 0; i < argc; i++)
		words[i] += argv[i][0] == '-' && g_ascii_isdigit(argv[i][1]);
	return words;
}

static void restore_dashes(char **words, char **argv)
{
	for (; *words; words++) {
		for (char **given = argv; *given; given++)
			*words -= **given == '-' && *words == *given + 1;
	}
}

int cli_config(int argc, char **argv)
{
	g_auto(Request) request = { 0 };
	const GOptionEntry options[] = {
		{ "project", 0, 0, G_OPTION_ARG_STRING, &request.project,
		  "Show or change this project, not the one here or the central file", "NAME" },
		{ "revision", 0, 0, G_OPTION_ARG_STRING, &request.revision,
		  "Refuse the change unless the files are still at this revision", "REV" },
		{ "value", 0, 0, G_OPTION_ARG_NONE, &request.bare, "Print the value alone", NULL },
		{ 0 },
	};
	g_autofree char **words = hide_dashes(argv, argc);
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GError) error = NULL;

	if (!cli_parse(&argc, &words, USAGE, options, &request.path))
		return EXIT_USAGE;
	restore_dashes(words, argv);
	request.count = MAX(argc - 2, 0);
	request.words = (Strings)words + argc - request.count;
	for (guint i = 0; i < G_N_ELEMENTS(actions); i++) {
		if (!g_str_equal(argc > 1 ? words[1] : "get", actions[i].name) ||
		    request.count < actions[i].least || request.count > actions[i].most ||
		    request.count % actions[i].stride)
			continue;
		if (!actions[i].run(&request, out, &error))
			return cli_fail(EXIT_FAILURE, "%s", error->message);
		puts(out->str);
		return EXIT_SUCCESS;
	}
	return cli_fail(EXIT_USAGE, "usage: geselle config " USAGE);
}
