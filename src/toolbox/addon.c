#include "toolbox/addon.h"

Addon *addon_new(const char *family, const char *name, void *data, GDestroyNotify free_data)
{
	Addon *addon = g_atomic_rc_box_new(Addon);

	*addon = (Addon){ g_strdup(name), family, g_array_new(TRUE, TRUE, sizeof(Tool)), data,
			  free_data };
	return addon;
}

Addon *addon_ref(const Addon *addon)
{
	return g_atomic_rc_box_acquire((Addon *)addon);
}

static void addon_clear(void *data)
{
	Addon *addon = data;

	g_array_unref(addon->tools);
	addon->free_data(addon->data);
	g_free(addon->name);
}

void addon_unref(Addon *addon)
{
	g_atomic_rc_box_release_full(addon, addon_clear);
}

bool addon_may_go_online(const Config *config)
{
	return !config->local_only;
}
