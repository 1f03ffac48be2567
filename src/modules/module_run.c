/* From a call's arguments to an argument vector, and from the program's end to the tool's text. */
#include "commands/program.h"
#include "config/disk/layers.h"
#include "jobs/direct/act.h"
#include "modules/module.h"
#include "json/raw.h"

Slot module_find_slot(const ModuleTool *tool, const char *text)
{
	for (const char *at = text; (at = strchr(at, '{')); at++) {
		gsize length = strspn(at + 1, WORD_CHARACTERS);
		g_autofree char *name = g_strndup(at + 1, length);
		const ModuleParam *param = record_find(tool->parameters, name);

		if (param && at[length + 1] == '}')
			return (Slot){ param, at, at + length + 2 };
	}
	return (Slot){ 0 };
}

/* A command line in the making. */
typedef struct {
	const ModuleTool *tool;
	json_object *args;
	GStrvBuilder *argv;
	bool options_ended; /* by a "--" */
} Line;

/* ---- Values ---- */

/* A tool that writes may be given a file that does not exist yet. */
static char *resolve_path(const Call *call, const char *path, GError **error)
{
	g_auto(CageFile) file = { 0 };
	g_autoptr(GError) failure = NULL;
	char *resolved = cage_resolve(call->cage, path, NULL, &failure);

	if (resolved)
		return resolved;
	if (error_is(failure, ERR_NOT_FOUND) && (call->tool->effects & EFFECT_WRITES))
		return cage_prepare(call->cage, path, &file, error) ? g_strdup(file.path) : NULL;
	g_propagate_error(error, g_steal_pointer(&failure));
	return NULL;
}

/* No sandbox stands between an uncaged program and a file that the caller may only read. */
static bool settle_path(const Call *call, const char *name, json_object *args, GError **error)
{
	const ModuleTool *tool = call->tool->data;
	g_autofree char *path = resolve_path(call, json_get_string(args, name), error);

	if (!path)
		return false;
	if (!tool->caged && (call->tool->effects & EFFECT_WRITES) &&
	    cage_judge(call->cage, path) != ACCESS_WRITE)
		return error_set(error, ERR_DENIED,
				 "'%s' is read-only, and this tool writes; choose another path",
				 path);
	json_set_string(args, name, path);
	return true;
}

static bool settle_number(const char *name, json_object *args, GError **error)
{
	const char *given = json_get_string(args, name);
	Raw number = raw_parse(given, strlen(given));
	g_autofree char *text = raw_copy(number);

	if (raw_kind(number) != '-' && !g_ascii_isdigit(raw_kind(number)))
		return error_set(error, ERR_INVALID, "'%s' must be a number", name);
	json_object_object_add(args, name,
			       json_object_new_double_s(g_ascii_strtod(text, NULL), text));
	return true;
}

static bool settle_values(const Call *call, json_object *args, GError **error)
{
	const ModuleTool *tool = call->tool->data;

	for (guint i = 0; i < tool->parameters->len; i++) {
		const ModuleParam *param = tool->parameters->pdata[i];

		if (!json_object_object_get(args, param->name))
			continue;
		if ((module_param_is(param, "path") &&
		     !settle_path(call, param->name, args, error)) ||
		    (module_param_is(param, "number") && !settle_number(param->name, args, error)))
			return false;
	}
	return true;
}

/* Values are never looked at for slots. `whole` becomes false when one was not given. */
static char *fill_slots(const ModuleTool *tool, const char *text, json_object *args, bool *whole)
{
	GString *filled = g_string_new(NULL);

	for (Slot slot; (slot = module_find_slot(tool, text)).param; text = slot.end) {
		json_object *value = json_object_object_get(args, slot.param->name);

		g_string_append_len(filled, text, slot.start - text);
		g_string_append(filled, value ? json_object_get_string(value) : "");
		*whole &= value != NULL;
	}
	return g_string_free(g_string_append(filled, text), FALSE);
}

/* ---- The argument vector ---- */

static bool add_checked(Line *line, const ModuleParam *param, const char *argument, GError **error)
{
	if (*argument == '-' && !line->options_ended && !param->choices)
		return error_set(error, ERR_INVALID,
				 "'%s' must not begin with '-', which the program would take for "
				 "an option",
				 param->name);
	g_strv_builder_add(line->argv, argument);
	return true;
}

static bool add_value(Line *line, const ModuleParam *param, json_object *value, GError **error)
{
	const char *text = json_object_get_string(value);

	if (param->option && module_param_is(param, "boolean")) {
		if (json_object_get_boolean(value))
			g_strv_builder_add(line->argv, param->option);
		return true;
	}
	if (param->option && g_str_has_suffix(param->option, "=")) {
		g_autofree char *joined = g_strconcat(param->option, text, NULL);

		g_strv_builder_add(line->argv, joined);
		return true;
	}
	if (param->option)
		g_strv_builder_add(line->argv, param->option);
	return add_checked(line, param, text, error);
}

static bool add_values(Line *line, const ModuleParam *param, GError **error)
{
	json_object *value = json_object_object_get(line->args, param->name);

	for (gsize i = 0; i < json_length(value); i++) {
		if (!add_value(line, param, json_object_array_get_idx(value, i), error))
			return false;
	}
	return !value || module_param_is(param, "strings") || add_value(line, param, value, error);
}

static bool add_template(Line *line, const char *text, Slot slot, GError **error)
{
	g_autofree char *filled = NULL;
	bool whole = true;

	if (slot.start == text && !*slot.end)
		return add_values(line, slot.param, error);
	filled = fill_slots(line->tool, text, line->args, &whole);
	if (whole && slot.start == text)
		return add_checked(line, slot.param, filled, error);
	if (whole)
		g_strv_builder_add(line->argv, filled);
	return true;
}

/* The name of a script that lies beside the module stands for that script. */
static char *locate(const char *folder, const char *text)
{
	g_autofree char *path = g_canonicalize_filename(text, folder);

	if (!g_path_is_absolute(text) && !g_str_has_suffix(text, ".json") &&
	    path_is_within(path, folder) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return g_steal_pointer(&path);
	return g_strdup(text);
}

/* The arguments that the module itself gives. The program is always the first. */
static GStrv list_fixed(const ModuleTool *tool, const char *folder)
{
	g_autoptr(GStrvBuilder) fixed = g_strv_builder_new();

	strv_foreach(text, tool->command) {
		g_autofree char *located = locate(folder, *text);

		if (!module_find_slot(tool, *text).param)
			g_strv_builder_add(fixed, located);
	}
	return g_strv_builder_end(fixed);
}

static GStrv build_argv(const ModuleTool *tool, const char *folder, json_object *args,
			GError **error)
{
	g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
	Line line = { tool, args, argv };

	strv_foreach(text, tool->command) {
		Slot slot = module_find_slot(tool, *text);
		g_autofree char *located = slot.param ? NULL : locate(folder, *text);

		if (slot.param && !add_template(&line, *text, slot, error))
			return NULL;
		if (slot.param)
			continue;
		g_strv_builder_add(argv, located);
		line.options_ended |= g_str_equal(located, "--");
	}
	return g_strv_builder_end(argv);
}

/* ---- Running ---- */

static GBytes *build_input(const ModuleTool *tool, json_object *args)
{
	char *text = tool->input ? fill_slots(tool, tool->input, args, &(bool){ true })
				 : g_strconcat(json_text(args), "\n", NULL);

	return g_bytes_new_take(text, strlen(text));
}

static bool add_secrets(const Call *call, GStrv *env, GError **error)
{
	strv_foreach(name, ((const ModuleTool *)call->tool->data)->secrets) {
		const char *value = config_secret(call->config, *name, error);

		if (!value)
			return false;
		*env = g_environ_setenv(*env, *name, value, TRUE);
	}
	return true;
}

/* A tool that declares no writes finds every root read-only. */
static Cage *cage_for(const Call *call)
{
	g_auto(GStrv) readable = g_strdupv((GStrv)cage_read_roots(call->cage));

	if (call->tool->effects & EFFECT_WRITES)
		return cage_ref(call->cage);
	strv_foreach(root, cage_roots(call->cage))
		strv_add(&readable, *root);
	return cage_new(call->config, NULL, (Strings)readable, cage_start(call->cage, NULL));
}

static bool approve(const Call *call, Strings argv, json_object *args, GError **error)
{
	g_autofree char *question = g_strdup_printf("run %s?", call->tool->name);
	g_autofree char *words = strv_join(argv, " ");
	g_autofree char *details = g_strdup_printf("%s\n%s", words, json_text(args));

	return act_approve(call, question, details, error);
}

static void add_part(GString *out, const char *text)
{
	if (*text && out->len && out->str[out->len - 1] != '\n')
		g_string_append_c(out, '\n');
	g_string_append(out, text);
}

/* What went wrong comes first, since the gate cuts a long text at its end. */
static bool report(const CommandResult *result, GString *out, GError **error)
{
	bool failed = result->status != 0 || result->stopped;

	if (result->stopped)
		g_string_append(out, result->stopped);
	else if (failed)
		g_string_printf(out, "exit status %d", result->status);
	strv_foreach(line, result->notes)
		add_part(out, *line);
	if (failed || !result->output->len)
		add_part(out, result->errors->str);
	if (result->output->len && out->len && out->str[out->len - 1] != '\n')
		g_string_append_c(out, '\n');
	g_string_append_len(out, result->output->str, result->output->len);
	if (!out->len)
		g_string_append(out, "done; the program printed nothing");
	return !failed || error_set(error, ERR_FAILED, "%s", out->str);
}

static bool execute(const Call *call, json_object *args, Command command, GString *out,
		    GError **error)
{
	const ModuleTool *tool = call->tool->data;
	g_autoptr(GBytes) input = build_input(tool, args);
	g_auto(GStrv) env = g_strdupv((GStrv)command.env);
	g_autoptr(Cage) cage = cage_for(call);
	g_auto(CommandResult) result = { 0 };
	Call caged = *call;

	if (!add_secrets(call, &env, error) || !approve(call, command.argv, args, error))
		return false;
	caged.cage = cage;
	command.env = (Strings)env;
	command.input = input;
	command.split_errors = true;
	command.network = call->tool->effects & EFFECT_NETWORK;
	command.timeout_seconds = tool->timeout_seconds;
	command.timeout_key = "timeout_seconds";
	command.cancel = call->cancel;
	return act_run(&caged, &command, &result, error) && report(&result, out, error);
}

bool module_run(const Call *call, json_object *args, GString *out, GError **error)
{
	const ModuleTool *tool = call->tool->data;
	g_autofree char *folder = layers_locate_folder(call->config->path, FAMILY_MODULES);
	g_auto(GStrv) argv = NULL, fixed = NULL;
	g_auto(Program) program = { 0 };

	if (!settle_values(call, args, error) || !(argv = build_argv(tool, folder, args, error)))
		return false;
	if (tool->caged)
		return execute(call, args,
			       (Command){ .argv = (Strings)argv,
					  .env = (Strings)call->caller->env,
					  .read_paths = STRINGS(folder),
					  .folder = cage_start(call->cage, NULL) ? NULL : folder },
			       out, error);
	fixed = list_fixed(tool, folder);
	if (!program_resolve(call->config, cage_roots(call->cage), (Strings)fixed, &program, error))
		return false;
	text_set(&argv[0], program.argv[0]);
	return execute(call, args,
		       (Command){ .argv = (Strings)argv,
				  .env = (Strings)program.env,
				  .uncaged = true,
				  .folder = program.folder },
		       out, error);
}

/* ---- Whether it can run ---- */

/* A relative path starts in the caller's project, so nothing can be said of it here. */
static bool probe_caged(const char *program, GError **error)
{
	g_autofree char *found = g_find_program_in_path(program);

	if (found || (strchr(program, '/') && !g_path_is_absolute(program)))
		return true;
	if (g_path_is_absolute(program) && g_file_test(program, G_FILE_TEST_IS_REGULAR))
		return error_set(error, ERR_DENIED, "'%s' is not executable; run chmod +x on it",
				 program);
	return error_set(error, ERR_NOT_FOUND,
			 "there is no program '%s'%s; install it, or correct 'command'", program,
			 *program == '/' ? "" : " in modules/ or on the gateway's PATH");
}

bool module_probe(const Config *config, const ModuleTool *tool, GError **error)
{
	g_autofree char *folder = layers_locate_folder(config->path, FAMILY_MODULES);
	g_auto(GStrv) fixed = list_fixed(tool, folder);
	g_auto(Program) program = { 0 };

	strv_foreach(name, tool->secrets) {
		if (!config_secret(config, *name, error))
			return false;
	}
	return tool->caged ? probe_caged(fixed[0], error)
			   : program_resolve(config, NULL, (Strings)fixed, &program, error);
}
