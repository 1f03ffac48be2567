#include "toolbox/toolbox.h"

#include "toolbox/params.h"

/* Only the command line gets the tools of this module. */
#define TERMINAL_MODULE "terminal"

typedef struct {
	const Tool *tool;
	const Module *module;
	bool available;
} Entry;

struct Toolbox {
	const Module *const *modules;
	GArray *entries;
};

#define entries_foreach(entry, toolbox)                                                            \
	for (const Entry *(entry) = (const Entry *)(toolbox)->entries->data; (entry)->tool;        \
	     (entry)++)

static bool entry_matches(const Entry *entry, const char *pattern)
{
	return pattern[0] == '@' ? g_str_equal(pattern + 1, entry->module->name)
				 : strv_matches(STRINGS(pattern), entry->tool->name);
}

static bool check_patterns(const Toolbox *toolbox, Strings patterns, GError **error)
{
	strv_foreach(pattern, patterns) {
		g_auto(GStrv) names = NULL;
		bool known = false;

		for (const Module *const *module = toolbox->modules; *module; module++)
			known |= **pattern == '@' && g_str_equal(*pattern + 1, (*module)->name);
		entries_foreach(entry, toolbox) {
			known |= entry_matches(entry, *pattern);
			strv_add(&names, entry->tool->name);
		}
		if (!known)
			return error_set_unknown(error, "tool", *pattern, (Strings)names);
	}
	return true;
}

static bool check_config(const Toolbox *toolbox, const Config *config, GError **error)
{
	for (guint i = 0; i < config->slaves->len; i++) {
		const SlaveConfig *slave = config->slaves->pdata[i];

		if (!check_patterns(toolbox, (Strings)slave->tools, error)) {
			g_prefix_error(error, "%s: in 'slaves.%s.tools': ", config->path,
				       slave->name);
			return false;
		}
	}
	for (guint i = 0; i < config->endpoints->len; i++) {
		const EndpointConfig *endpoint = config->endpoints->pdata[i];

		if (!check_patterns(toolbox, (Strings)endpoint->tools, error)) {
			g_prefix_error(error, "%s: in 'endpoints.%s.tools': ", config->path,
				       endpoint->name);
			return false;
		}
	}
	return true;
}

Toolbox *toolbox_new(const Config *config, const Module *const *modules, GError **error)
{
	g_autoptr(Toolbox) toolbox = g_atomic_rc_box_new0(Toolbox);

	toolbox->modules = modules;
	toolbox->entries = g_array_new(TRUE, TRUE, sizeof(Entry));
	for (; *modules; modules++) {
		for (const Tool *tool = (*modules)->tools; tool->name; tool++) {
			Entry entry = { tool, *modules,
					!tool->available || tool->available(config) };

			g_array_append_val(toolbox->entries, entry);
		}
	}
	if (!check_config(toolbox, config, error))
		return NULL;
	return g_steal_pointer(&toolbox);
}

Toolbox *toolbox_rebuild(const Toolbox *toolbox, const Config *config, GError **error)
{
	return toolbox_new(config, toolbox->modules, error);
}

Toolbox *toolbox_ref(const Toolbox *toolbox)
{
	return g_atomic_rc_box_acquire((Toolbox *)toolbox);
}

static void toolbox_clear(void *toolbox)
{
	g_array_unref(((Toolbox *)toolbox)->entries);
}

void toolbox_unref(Toolbox *toolbox)
{
	g_atomic_rc_box_release_full(toolbox, toolbox_clear);
}

const Tool *toolbox_find(const Toolbox *toolbox, const char *name)
{
	entries_foreach(entry, toolbox) {
		if (entry->available && g_str_equal(entry->tool->name, name))
			return entry->tool;
	}
	return NULL;
}

bool toolbox_lacks_setup(const Toolbox *toolbox, const char *name)
{
	entries_foreach(entry, toolbox) {
		if (g_str_equal(entry->tool->name, name))
			return !entry->available;
	}
	return false;
}

/* "functions.write", "write.write" and "mcp__geselle__write" all mean the last part. */
static const char *strip_namespace(const char *name)
{
	const char *doubled = g_strrstr(name, "__");

	for (const char *at = name = doubled ? doubled + 2 : name; *at; at++) {
		if (strchr(".:/", *at) && at[1])
			name = at + 1;
	}
	return name;
}

const Tool *toolbox_resolve(const Toolbox *toolbox, Strings names, const char *name)
{
	const char *bare;

	if (strv_has(names, name))
		return toolbox_find(toolbox, name);
	bare = strip_namespace(name);
	entries_foreach(entry, toolbox) {
		const Tool *tool = entry->tool;

		if (entry->available && strv_has(names, tool->name) &&
		    (params_spell(tool->name, bare) || params_spell(tool->aliases, bare)))
			return tool;
	}
	return NULL;
}

static bool entry_suits(const Entry *entry, Audience audience)
{
	if (g_str_equal(entry->module->name, TERMINAL_MODULE))
		return audience == FOR_TERMINAL;
	return audience != FOR_SLAVE || !(entry->tool->effects & EFFECT_STEERS);
}

GStrv toolbox_select(const Toolbox *toolbox, Strings patterns, Audience audience)
{
	GStrv names = g_new0(char *, 1);

	strv_foreach(pattern, patterns) {
		entries_foreach(entry, toolbox) {
			if (entry->available && entry_suits(entry, audience) &&
			    entry_matches(entry, *pattern))
				strv_add(&names, entry->tool->name);
		}
	}
	return names;
}

guint toolbox_count_modules(const Toolbox *toolbox)
{
	const Module *last = NULL;
	guint count = 0;

	entries_foreach(entry, toolbox) {
		if (entry->available && entry->module != last) {
			last = entry->module;
			count++;
		}
	}
	return count;
}
