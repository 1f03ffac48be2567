#include "model/target.h"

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
