#include "runners/edit/reference.h"

#include "code/source/rows.h"
#include "code/source/unbound.h"

static const char common_modules[] =
	"argparse asyncio base64 bisect collections contextlib copy csv dataclasses datetime "
	"decimal "
	"enum fractions functools glob hashlib heapq io itertools json logging math operator os "
	"pathlib pytest random re shutil statistics string struct subprocess sys tempfile textwrap "
	"threading time typing unicodedata unittest uuid warnings";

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

static bool defines_at_top(const Source *source, const char *name)
{
	for (guint i = 0; i < source->definitions->len; i++) {
		const Definition *definition = &g_array_index(source->definitions, Definition, i);

		if (definition->parent < 0 && g_str_equal(definition->name, name))
			return true;
	}
	return false;
}

/* "from MODULE import ", if `text` has that for a source that defines `name`. */
static char *find_import(const Cage *cage, Span text, const GPtrArray *others, const char *name)
{
	for (guint i = 0; i < others->len; i++) {
		const Source *other = others->pdata[i];
		g_autofree char *base = g_path_get_basename(other->name), *module = NULL,
				*start = NULL;

		if (!g_str_has_suffix(base, ".py") || !defines_at_top(other, name))
			continue;
		module = name_module(cage, other->file.path)
				 ?: g_strndup(base, strlen(base) - strlen(".py"));
		start = g_strdup_printf("from %s import ", module);
		if (span_find(text, span_of(start)))
			return g_steal_pointer(&start);
	}
	return NULL;
}

/* Not `datetime(…)` or `glob(…)`, which mean something within the module of that name. */
static bool is_common_module(Span text, const char *name)
{
	g_autofree char *call = g_strconcat(name, "(", NULL),
			*member = g_strconcat(".", call, NULL);

	return language_lists(common_modules, span_of(name)) &&
	       (!span_find(text, span_of(call)) || span_find(text, span_of(member)));
}

char *reference_list_missing(const Cage *cage, const Source *source, Span text,
			     const GPtrArray *others)
{
	g_auto(GStrv) now = unbound_list(source->language, text);
	g_auto(GStrv) before = now ? unbound_list(source->language, source->document.text) : NULL;
	GString *lines = g_string_new(NULL);

	strv_foreach(name, now) {
		g_autofree char *start = NULL;

		if (strv_has((Strings)before, *name))
			continue;
		start = find_import(cage, text, others, *name);
		if (start || is_common_module(text, *name))
			g_string_append_printf(lines, "%s%s\n", start ?: "import ", *name);
	}
	return g_string_free(lines, lines->len == 0);
}
