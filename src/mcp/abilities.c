#include "mcp/abilities.h"

static bool is_declared(Raw object, const char *key)
{
	return raw_kind(raw_get(object, key)) == '{';
}

Abilities abilities_read(Raw capabilities)
{
	Raw elicitation = raw_get(capabilities, "elicitation");
	bool urls = is_declared(elicitation, "url");
	/* Forms came first, and are meant where no mode is named. */
	bool forms = urls ? is_declared(elicitation, "form") : raw_kind(elicitation) == '{';

	return (is_declared(capabilities, "sampling") ? ABLE_SAMPLING : 0) |
	       (is_declared(raw_get(capabilities, "sampling"), "tools") ? ABLE_SAMPLING_TOOLS : 0) |
	       (forms ? ABLE_FORMS : 0) | (urls ? ABLE_URLS : 0) |
	       (is_declared(capabilities, "roots") ? ABLE_ROOTS : 0);
}

char *abilities_print(Abilities abilities)
{
	GString *out = g_string_new("{");

	if (abilities & ABLE_SAMPLING)
		g_string_append(out, abilities & ABLE_SAMPLING_TOOLS
					     ? "\"sampling\":{\"tools\":{}},"
					     : "\"sampling\":{},");
	if (abilities & (ABLE_FORMS | ABLE_URLS)) {
		g_string_append(out, "\"elicitation\":{");
		g_string_append(out, abilities & ABLE_FORMS ? "\"form\":{}," : "");
		g_string_append(out, abilities & ABLE_URLS ? "\"url\":{}," : "");
		raw_close(out, '}');
		g_string_append_c(out, ',');
	}
	if (abilities & ABLE_ROOTS)
		g_string_append(out, "\"roots\":{},");
	raw_close(out, '}');
	return g_string_free(out, FALSE);
}

bool abilities_allow(Abilities abilities, const char *method, Raw params)
{
	if (g_strcmp0(method, "sampling/createMessage") == 0)
		return abilities &
		       (raw_get(params, "tools").text ? ABLE_SAMPLING_TOOLS : ABLE_SAMPLING);
	if (g_strcmp0(method, "elicitation/create") == 0)
		return abilities &
		       (raw_says(raw_get(params, "mode"), "url") ? ABLE_URLS : ABLE_FORMS);
	return g_strcmp0(method, "roots/list") == 0 && (abilities & ABLE_ROOTS);
}
