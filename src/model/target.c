#include "model/target.h"

#include "base/text.h"

void target_clear(Target *target)
{
	g_free(target->url);
	g_free(target->api);
	g_free(target->api_key);
	g_free(target->server);
	g_free(target->model);
	g_strfreev(target->other_names);
	*target = (Target){ 0 };
}

char *target_shorten_name(const char *name)
{
	char *plain = g_str_has_suffix(name, ".gguf") ? g_path_get_basename(name) : g_strdup(name);

	strv_foreach(ending, STRINGS(".gguf", ":latest")) {
		if (g_str_has_suffix(plain, *ending))
			plain[strlen(plain) - strlen(*ending)] = '\0';
	}
	return plain;
}
