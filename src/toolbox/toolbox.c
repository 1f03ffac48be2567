#include "toolbox/toolbox.h"

#include "config/disk/layers.h"

/* Only the command line gets the tools of this module. */
#define TERMINAL_MODULE "terminal"

/* Between an upstream's name and that of its tool. */
#define JOINT "__"

typedef struct {
	const Tool *tool;
	const char *module;
	const Addon *addon; /* NULL for a built-in tool */
	bool available;
} Entry;

struct Toolbox {
	Config *config;
	const Module *const *modules;
	const AddonSource *source; /* may be NULL */
	GPtrArray *addons;
	GArray *entries;
	GHashTable *positions; /* by name, from 1 */
	GStrv clashes;
};

#define entries_foreach(entry, toolbox)                                                            \
	for (const Entry *(entry) = (const Entry *)(toolbox)->entries->data; (entry)->tool;        \
	     (entry)++)

static const Entry *find_entry(const Toolbox *toolbox, const char *name)
{
	guint position = GPOINTER_TO_UINT(g_hash_table_lookup(toolbox->positions, name));

	return position ? &g_array_index(toolbox->entries, Entry, position - 1) : NULL;
}

static void add_tools(Toolbox *toolbox, const Tool *tools, const char *module, const Addon *addon)
{
	for (const Tool *tool = tools; tool->name; tool++) {
		Entry entry = { tool, module, addon,
				!tool->available || tool->available(toolbox->config) };
		const Entry *other = find_entry(toolbox, tool->name);
		g_autofree char *clash = NULL;

		if (other) {
			clash = g_strdup_printf("tool '%s' of '%s' is left out, since '%s' has "
						"that name; rename it",
						tool->name, module, other->module);
			strv_add(&toolbox->clashes, clash);
			continue;
		}
		g_array_append_val(toolbox->entries, entry);
		g_hash_table_insert(toolbox->positions, (char *)tool->name,
				    GUINT_TO_POINTER(toolbox->entries->len));
	}
}

static Toolbox *assemble(const Config *config, const Module *const *modules,
			 const AddonSource *source, bool complete)
{
	Toolbox *toolbox = g_atomic_rc_box_new(Toolbox);

	*toolbox = (Toolbox){
		.config = config_ref(config),
		.modules = modules,
		.source = source,
		.addons = source ? source->take(source->data, complete) : g_ptr_array_new(),
		.entries = g_array_new(TRUE, TRUE, sizeof(Entry)),
		.positions = g_hash_table_new(g_str_hash, g_str_equal),
	};
	for (; *modules; modules++)
		add_tools(toolbox, (*modules)->tools, (*modules)->name, NULL);
	for (guint i = 0; i < toolbox->addons->len; i++) {
		const Addon *addon = toolbox->addons->pdata[i];

		add_tools(toolbox, (const Tool *)addon->tools->data, addon->name, addon);
	}
	return toolbox;
}

/* ---- Patterns ---- */

static bool is_built_in(const Toolbox *toolbox, const char *name)
{
	for (const Module *const *module = toolbox->modules; *module; module++) {
		if (g_str_equal(name, (*module)->name))
			return true;
	}
	return false;
}

/* An upstream called "files" must not slip in wherever "@files" is listed. */
static bool names_addon(const Toolbox *toolbox, const char *pattern, const Addon *addon)
{
	return pattern[0] == '@' &&
	       (g_str_equal(pattern + 1, addon->family) ||
		(g_str_equal(pattern + 1, addon->name) && !is_built_in(toolbox, addon->name)));
}

static bool entry_matches(const Toolbox *toolbox, const Entry *entry, const char *pattern)
{
	if (pattern[0] != '@')
		return strv_matches(STRINGS(pattern), entry->tool->name);
	return entry->addon ? names_addon(toolbox, pattern, entry->addon)
			    : g_str_equal(pattern + 1, entry->module);
}

static bool has_prefix_of(const char *name, const UpstreamConfig *upstream)
{
	return g_str_has_prefix(name, upstream->name) &&
	       g_str_has_prefix(name + strlen(upstream->name), JOINT);
}

/* What an upstream offers is known only once it has answered. */
static bool may_be_an_upstreams(const Config *config, const char *pattern)
{
	for (guint i = 0; i < config->upstreams->len; i++) {
		const UpstreamConfig *upstream = config->upstreams->pdata[i];

		if (pattern[0] == '@' ? g_str_equal(pattern + 1, upstream->name)
				      : !upstream->prefix || has_prefix_of(pattern, upstream))
			return true;
	}
	return g_str_equal(pattern, "@" FAMILY_UPSTREAMS);
}

static bool selects_something(const Toolbox *toolbox, const char *pattern)
{
	entries_foreach(entry, toolbox) {
		if (entry_matches(toolbox, entry, pattern))
			return true;
	}
	return false;
}

static bool check_patterns(const Toolbox *toolbox, const char *section, const char *name,
			   Strings patterns, GError **error)
{
	strv_foreach(pattern, patterns) {
		g_auto(GStrv) names = NULL;
		g_autofree char *key = NULL;

		if (selects_something(toolbox, *pattern) ||
		    g_str_equal(*pattern, "@" FAMILY_MODULES) ||
		    (**pattern == '@' && is_built_in(toolbox, *pattern + 1)) ||
		    may_be_an_upstreams(toolbox->config, *pattern))
			continue;
		names = toolbox_select(toolbox, STRINGS("*"), FOR_TERMINAL);
		error_set_unknown(error, "tool", *pattern, (Strings)names);
		key = g_strdup_printf("%s.%s.tools", section, name);
		g_prefix_error(error, "in '%s': ", key);
		return config_blame(toolbox->config, key, error);
	}
	return true;
}

static bool check_config(const Toolbox *toolbox, GError **error)
{
	const Config *config = toolbox->config;

	for (guint i = 0; i < config->slaves->len; i++) {
		const SlaveConfig *slave = config->slaves->pdata[i];

		if (!check_patterns(toolbox, "slaves", slave->name, (Strings)slave->tools, error))
			return false;
	}
	for (guint i = 0; i < config->endpoints->len; i++) {
		const EndpointConfig *endpoint = config->endpoints->pdata[i];

		if (!check_patterns(toolbox, "endpoints", endpoint->name, (Strings)endpoint->tools,
				    error))
			return false;
	}
	return true;
}

static bool is_built_in_pattern(const Toolbox *toolbox, const char *pattern)
{
	const Entry *entry = find_entry(toolbox, pattern);

	return *pattern == '@' ? is_built_in(toolbox, pattern + 1) : entry && !entry->addon;
}

bool toolbox_reaches_upstreams(const Toolbox *toolbox, Strings patterns)
{
	strv_foreach(pattern, patterns) {
		if (toolbox->config->upstreams->len && !is_built_in_pattern(toolbox, *pattern) &&
		    may_be_an_upstreams(toolbox->config, *pattern))
			return true;
	}
	return false;
}

/* ---- Making one ---- */

Toolbox *toolbox_new(const Config *config, const Module *const *modules, GError **error)
{
	g_autoptr(Toolbox) toolbox = assemble(config, modules, NULL, false);
	g_autofree char *folder = layers_locate_folder(config->path, FAMILY_MODULES);

	/* A module file that is broken for a moment must not take the configuration with it. */
	if (!g_file_test(folder, G_FILE_TEST_IS_DIR) && !check_config(toolbox, error))
		return NULL;
	return g_steal_pointer(&toolbox);
}

Toolbox *toolbox_extend(const Toolbox *toolbox, const Config *config, const AddonSource *source)
{
	return assemble(config, toolbox->modules, source, false);
}

Toolbox *toolbox_rebuild(const Toolbox *toolbox, const Config *config, const SlaveConfig *slave)
{
	g_autoptr(Toolbox) known = toolbox_extend(toolbox, config, toolbox->source);

	if (toolbox_reaches_upstreams(known, (Strings)slave->tools))
		return assemble(config, toolbox->modules, toolbox->source, true);
	return g_steal_pointer(&known);
}

bool toolbox_is_current(const Toolbox *toolbox)
{
	const AddonSource *source = toolbox->source;
	g_autoptr(GPtrArray) addons = source->take(source->data, false);

	return addons == toolbox->addons;
}

Toolbox *toolbox_ref(const Toolbox *toolbox)
{
	return g_atomic_rc_box_acquire((Toolbox *)toolbox);
}

static void toolbox_clear(void *data)
{
	Toolbox *toolbox = data;

	g_strfreev(toolbox->clashes);
	g_hash_table_unref(toolbox->positions);
	g_array_unref(toolbox->entries);
	g_ptr_array_unref(toolbox->addons);
	config_unref(toolbox->config);
}

void toolbox_unref(Toolbox *toolbox)
{
	g_atomic_rc_box_release_full(toolbox, toolbox_clear);
}

/* ---- Finding tools ---- */

const Tool *toolbox_find(const Toolbox *toolbox, const char *name)
{
	const Entry *entry = find_entry(toolbox, name);

	return entry && entry->available ? entry->tool : NULL;
}

const Tool *toolbox_find_unavailable(const Toolbox *toolbox, const char *name)
{
	const Entry *entry = find_entry(toolbox, name);

	return entry && !entry->available ? entry->tool : NULL;
}

const char *toolbox_module_of(const Toolbox *toolbox, const char *name)
{
	const Entry *entry = find_entry(toolbox, name);

	return entry ? entry->module : NULL;
}

/*
 * "functions.write", "write.write" and "mcp__geselle__write" all mean the last part. But with an
 * upstream called "disk", "disk__write" never does.
 */
static const char *strip_namespace(const Toolbox *toolbox, const char *name)
{
	const GPtrArray *upstreams = toolbox->config->upstreams;
	const char *at = name + strcspn(name, ".:/"), *joint = strstr(name, JOINT);

	for (guint i = 0; i < upstreams->len; i++) {
		if (has_prefix_of(name, upstreams->pdata[i]))
			return NULL;
	}
	if (joint && joint < at)
		return joint + strlen(JOINT);
	return *at ? at + 1 : NULL;
}

const Tool *toolbox_resolve(const Toolbox *toolbox, Strings names, const char *name)
{
	for (; name && *name; name = strip_namespace(toolbox, name)) {
		const Entry *exact = find_entry(toolbox, name);

		if (exact && strv_has(names, name))
			return exact->available ? exact->tool : NULL;
		if (exact && exact->addon)
			return NULL;
		strv_foreach(other, names) {
			const Tool *tool = toolbox_find(toolbox, *other);

			if (tool && (text_spells(*other, name) || text_spells(tool->aliases, name)))
				return tool;
		}
	}
	return NULL;
}

static bool entry_suits(const Entry *entry, const char *pattern, Audience audience)
{
	if (entry->addon)
		return audience != FOR_SLAVE || (*pattern != '*' && *pattern != '?');
	if (g_str_equal(entry->module, TERMINAL_MODULE))
		return audience == FOR_TERMINAL;
	return audience != FOR_SLAVE || !(entry->tool->effects & EFFECTS_OF_MASTERS);
}

GStrv toolbox_select(const Toolbox *toolbox, Strings patterns, Audience audience)
{
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();

	strv_foreach(pattern, patterns) {
		entries_foreach(entry, toolbox) {
			if (entry->available && entry_suits(entry, *pattern, audience) &&
			    entry_matches(toolbox, entry, *pattern) &&
			    g_hash_table_add(taken, (void *)entry))
				g_strv_builder_add(names, entry->tool->name);
		}
	}
	return g_strv_builder_end(names);
}

GStrv toolbox_select_granted(const Toolbox *toolbox, Strings patterns, Audience audience,
			     Strings sites)
{
	g_auto(GStrv) all = toolbox_select(toolbox, patterns, audience);
	g_auto(GStrv) granted = site_config_match(toolbox->config->sites, sites);
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();

	strv_foreach(name, all) {
		if (granted || !(toolbox_find(toolbox, *name)->effects & EFFECT_SITES))
			g_strv_builder_add(names, *name);
	}
	return g_strv_builder_end(names);
}

GStrv toolbox_select_upstreams(const Toolbox *toolbox, Strings patterns)
{
	GStrv names = NULL;

	for (guint i = 0; i < toolbox->addons->len; i++) {
		const Addon *addon = toolbox->addons->pdata[i];
		g_autofree char *prefix = g_strconcat(addon->name, JOINT, NULL);
		bool listed = strv_matches(patterns, prefix);

		strv_foreach(pattern, patterns)
			listed |= names_addon(toolbox, *pattern, addon);
		if (listed && g_str_equal(addon->family, FAMILY_UPSTREAMS))
			strv_add(&names, addon->name);
	}
	return names;
}

GStrv toolbox_remarks(const Toolbox *toolbox)
{
	GStrv remarks = g_strdupv(toolbox->clashes);
	g_autoptr(GError) error = NULL;

	if (!check_config(toolbox, &error))
		strv_add(&remarks, error->message);
	return remarks;
}
