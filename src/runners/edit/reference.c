#include "runners/edit/reference.h"

#include "code/source/rows.h"

static bool is_package(const Cage *cage, const char *folder)
{
	g_autofree char *marker = g_build_filename(folder, "__init__.py", NULL);
	g_autofree char *found = cage_resolve(cage, marker, NULL, NULL);

	return found;
}

/* Outside a package, the name depends on the search path. */
static char *name_module(const Cage *cage, const char *path)
{
	g_autofree char *top = g_path_get_dirname(path);
	g_autoptr(GString) name = NULL;

	if (!is_package(cage, top) || !g_str_has_suffix(path, ".py"))
		return NULL;
	while (strlen(top) > 1 && is_package(cage, top))
		text_take(&top, g_path_get_dirname(top));
	name = g_string_new(path + strlen(top) + (strlen(top) > 1));
	g_string_truncate(name,
			  name->len - strlen(g_str_has_suffix(path, "/__init__.py") ? "/__init__.py"
										    : ".py"));
	return g_utf8_make_valid(g_strdelimit(name->str, "/", '.'), -1);
}

static char *relate_path(const char *from, const char *path)
{
	g_autoptr(GString) relative = g_string_new(NULL);
	gsize shared = 0;

	for (gsize i = 0; from[i] && from[i] == path[i]; i++)
		shared = from[i] == '/' ? i + 1 : shared;
	for (const char *at = from + shared; *at; at++)
		g_string_append(relative, *at == '/' ? "../" : "");
	g_string_append_printf(relative, "%s%s", relative->len ? "" : "./", path + shared);
	return g_utf8_make_valid(relative->str, -1);
}

/* With the definitions that the task names. */
static char *write_python(const Survey *survey, const Source *source)
{
	g_autofree char *module = name_module(survey->host->call.cage, source->file.path);
	g_auto(GStrv) names = NULL;
	g_autofree char *list = NULL;

	for (guint i = 0; i < source->definitions->len; i++) {
		const Definition *definition = &g_array_index(source->definitions, Definition, i);

		if (definition->parent < 0 && weights_get(survey->asked, definition->name))
			strv_add(&names, definition->name);
	}
	if (!module || !names)
		return module ? g_strconcat("import ", module, NULL) : NULL;
	list = strv_join((Strings)names, ", ");
	return g_strdup_printf("from %s import %s", module, list);
}

static char *write_script(const Source *from, const Source *source)
{
	g_autofree char *path = relate_path(from->file.path, source->file.path);
	Span base = span_of(strrchr(path, '/')), name = clues_take_name(&base);

	if (!rows_has_word(source->document.text, span_of("exports")) ||
	    !g_str_has_suffix(from->name, ".js"))
		return g_strdup_printf("import … from '%s'", path);
	return g_strdup_printf("const %.*s = require('%s')", (int)span_length(name), name.start,
			       path);
}

char *reference_write(const Survey *survey, const Source *from, const Source *source)
{
	if (source == from || !source->language || !from->language ||
	    source->language->syntax != from->language->syntax)
		return NULL;
	if (source->language->syntax == SYNTAX_PYTHON)
		return write_python(survey, source);
	return source->language->syntax == SYNTAX_SCRIPT ? write_script(from, source) : NULL;
}
