#include "modules/module.h"

#include "base/textfile.h"
#include "config/disk/secrets.h"
#include "config/schema/rows.h"
#include "json/jsonc.h"

#define MAX_FILE_BYTES (1 << 20)
#define MAX_NAME_BYTES 64

typedef struct {
	char *description;
	GPtrArray *tools; /* ModuleTool */
	GPtrArray *owned; /* not a key: what else the rows point into */
} Declaration;

/* Each name is at the place of the type that offers and checks it. */
static const char *const type_names[] = { "string", "integer", "boolean", "strings",
					  "number", "path",    NULL };
static const ParamType types[] = { PARAM_STRING,  PARAM_INT,	PARAM_BOOL,
				   PARAM_STRINGS, PARAM_NUMBER, PARAM_STRING };

/* clang-format off */
static const Record param_record = RECORD(ModuleParam,
	FIELD(ModuleParam, type, STRING, .choices = type_names, .fallback = "\"string\""),
	FIELD(ModuleParam, description, STRING),
	FIELD(ModuleParam, choices, STRINGS),
	FIELD(ModuleParam, option, STRING),
	FIELD(ModuleParam, required, BOOL, .fallback = "true"));

static const char *const effect_names[] = { "writes", "destroys", "network", NULL };

static const Record tool_record = RECORD(ModuleTool,
	FIELD(ModuleTool, description, STRING, .required = true),
	FIELD(ModuleTool, command, STRINGS, .required = true),
	FIELD(ModuleTool, input, STRING),
	FIELD(ModuleTool, parameters, MAP, .record = &param_record),
	FIELD(ModuleTool, effects, STRINGS, .choices = effect_names),
	FIELD(ModuleTool, secrets, STRINGS),
	FIELD(ModuleTool, caged, BOOL, .fallback = "true"),
	COUNT(ModuleTool, timeout_seconds, 1, DAY, 120));

static const Record declaration_record = RECORD(Declaration,
	FIELD(Declaration, description, STRING),
	FIELD(Declaration, tools, MAP, .record = &tool_record, .required = true));

/* Programs that take their code from the argument after an option like -c or -e. */
static const char *const interpreters[] = {
	"sh", "bash", "dash", "zsh", "ksh", "fish", "python*", "perl", "ruby", "node", "php*", "lua*",
	NULL
};
static const char *const code_options[] = { "-*c", "-e", "-E", "-?e", "-p", "-r", "--eval", NULL };
/* clang-format on */

/* ---- What the records cannot check ---- */

static bool check_name(const char *name, GError **error)
{
	gsize length = strspn(name, WORD_CHARACTERS);

	return (length && length <= MAX_NAME_BYTES && !name[length]) ||
	       error_set(error, ERR_INVALID,
			 "the name '%.80s' will not do; use 1 to %d letters, digits, '_' and '-'",
			 name, MAX_NAME_BYTES);
}

static bool check_param(const ModuleParam *param, GError **error)
{
	if (param->choices && (!*param->choices || !module_param_is(param, "string")))
		return error_set(error, ERR_INVALID,
				 "the 'choices' of '%s' must list strings, for the type 'string'",
				 param->name);
	strv_foreach(choice, param->choices) {
		if (!**choice || strpbrk(*choice, " \t\r\n"))
			return error_set(error, ERR_INVALID,
					 "each of the 'choices' of '%s' must be one word",
					 param->name);
	}
	return check_name(param->name, error);
}

/* "{pth}" for "{path}". Other words in braces may be the program's own, like awk's "{print}". */
static bool check_spelling(const ModuleTool *tool, const char *text, GError **error)
{
	g_auto(GStrv) names = record_names(tool->parameters);
	g_autofree char *word = NULL;

	if (!g_str_has_prefix(text, "{") || !g_str_has_suffix(text, "}"))
		return true;
	word = g_strndup(text + 1, strlen(text) - 2);
	return strv_has((Strings)names, word) || !text_nearest(word, (Strings)names) ||
	       error_set_unknown(error, "parameter", word, (Strings)names);
}

static bool check_argument(const ModuleTool *tool, const char *text, bool is_code, GError **error)
{
	for (Slot slot = module_find_slot(tool, text); slot.param;
	     slot = module_find_slot(tool, slot.end)) {
		const ModuleParam *param = slot.param;
		gsize lead = slot.start - text;

		if (is_code && (!param->choices || text == tool->command[0]))
			return error_set(
				error, ERR_DENIED,
				"'{%s}' would be run as code; give it to the program as an "
				"argument of its own, or through 'input'",
				param->name);
		if (lead && strspn(text, "-") == lead && !param->choices &&
		    !module_param_is(param, "integer"))
			return error_set(error, ERR_DENIED,
					 "'%s' would let a value choose an option; give '%s' "
					 "'choices'",
					 text, param->name);
		if ((lead || *slot.end) && (param->option || module_param_is(param, "strings")))
			return error_set(error, ERR_INVALID,
					 "'{%s}' has an option or is a list, so it must be an "
					 "argument of its own",
					 param->name);
	}
	return check_spelling(tool, text, error);
}

static bool check_command(const ModuleTool *tool, GError **error)
{
	Strings command = (Strings)tool->command;
	bool interpreted = false;

	if (text_is_blank(command[0]) || (!command[1] && strchr(command[0], ' ') &&
					  !g_file_test(command[0], G_FILE_TEST_EXISTS)))
		return error_set(error, ERR_INVALID,
				 "'command' must list a program and its arguments, like [\"wc\", "
				 "\"-l\", \"{path}\"]; no shell reads it");
	for (guint i = 0; command[i]; i++) {
		g_autofree char *program = g_path_get_basename(command[i]);
		bool is_code = !i || (interpreted && strv_matches(code_options, command[i - 1]));

		if (!check_argument(tool, command[i], is_code, error))
			return false;
		/* Past its code, its script or its module, the options are no longer its own. */
		if (is_code || strpbrk(command[i], "./") || g_str_equal(command[i], "-m"))
			interpreted = false;
		interpreted |= strv_matches(interpreters, program);
	}
	return true;
}

static bool check_tool(const ModuleTool *tool, GError **error)
{
	for (guint i = 0; i < tool->parameters->len; i++) {
		if (!check_param(tool->parameters->pdata[i], error))
			return false;
	}
	strv_foreach(secret, tool->secrets) {
		if (!secrets_check_name(*secret, error))
			return false;
	}
	return check_name(tool->name, error) && check_command(tool, error) &&
	       (!tool->input || check_spelling(tool, tool->input, error));
}

/* ---- Rows ---- */

static void *own(Declaration *declaration, void *memory)
{
	g_ptr_array_add(declaration->owned, memory);
	return memory;
}

static const Param *make_params(Declaration *declaration, const ModuleTool *tool)
{
	Param *params = own(declaration, g_new0(Param, tool->parameters->len + 1));

	for (guint i = 0; i < tool->parameters->len; i++) {
		const ModuleParam *param = tool->parameters->pdata[i];
		guint type = 0;

		while (!module_param_is(param, type_names[type]))
			type++;
		params[i] = (Param){ .name = param->name,
				     .type = types[type],
				     .required = param->required,
				     .doc = param->description,
				     .brief = param->description,
				     .min = -INT_MAX };
		if (param->choices)
			params[i].choices = own(declaration, g_strjoinv(" ", param->choices));
	}
	return params;
}

static Tool make_row(Declaration *declaration, const ModuleTool *tool)
{
	Strings effects = (Strings)tool->effects;
	bool online = strv_has(effects, "network");

	return (Tool){
		.name = tool->name,
		.doc = tool->description,
		.params = make_params(declaration, tool),
		.effects = EFFECT_WAITS | (online ? EFFECT_NETWORK : 0) |
			   (strv_has(effects, "writes") ? EFFECT_WRITES : 0) |
			   (strv_has(effects, "destroys") ? EFFECT_WRITES | EFFECT_DESTROYS : 0),
		.run = module_run,
		.available = online ? addon_may_go_online : NULL,
		.data = tool,
	};
}

static void declaration_free(void *data)
{
	Declaration *declaration = data;

	g_ptr_array_unref(declaration->owned);
	record_clear(&declaration_record, declaration);
	g_free(declaration);
}

/* MCP lists tools in an array and their parameters as a schema, so people write them so here. */
static bool check_shape(json_object *json, GError **error)
{
	json_object *tools = json_get(json, "tools", json_type_object);

	if (json_get(json, "tools", json_type_array))
		return error_set(error, ERR_INVALID,
				 "'tools' is no list; write it like {\"NAME\": {\"description\": "
				 "..., \"command\": [...]}}");
	if (!tools)
		return true;
	json_object_object_foreach(tools, name, tool) {
		if (json_get_string(json_object_object_get(tool, "parameters"), "type"))
			return error_set(
				error, ERR_INVALID,
				"'tools.%.80s.parameters' is no JSON Schema; write it like "
				"{\"NAME\": {\"type\": \"string\"}}",
				name);
	}
	return true;
}

static bool declare(Addon *addon, const char *text, GError **error)
{
	g_autoptr(json_object) json = jsonc_parse(text, error);
	Declaration *declaration = addon->data;

	if (!json || !jsonc_check_twins(text, error) || !check_shape(json, error) ||
	    !record_read(&declaration_record, json, NULL, declaration, error))
		return false;
	for (guint i = 0; i < declaration->tools->len; i++) {
		const ModuleTool *tool = declaration->tools->pdata[i];
		Tool row;

		if (!check_tool(tool, error)) {
			g_prefix_error(error, "in 'tools.%.80s': ", tool->name);
			return false;
		}
		row = make_row(declaration, tool);
		g_array_append_val(addon->tools, row);
	}
	return true;
}

Addon *module_read(const char *path, const char *name, GError **error)
{
	Declaration *declaration = g_new0(Declaration, 1);
	g_autoptr(Addon) addon = addon_new(FAMILY_MODULES, name, declaration, declaration_free);
	g_autofree char *text = textfile_read(path, MAX_FILE_BYTES, error);

	declaration->owned = g_ptr_array_new_with_free_func(g_free);
	if (!text)
		return NULL;
	if (declare(addon, text, error))
		return g_steal_pointer(&addon);
	g_prefix_error(error, "%s: ", path);
	return NULL;
}
