#include "model/fault.h"

#include "base/text.h"
#include "json/loose.h"

#define KEY G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-"
#define QUOTES "\"'"

/* A part of a name or a path would be another one. */
static void keep(char *into, gsize size, const char *text)
{
	if (text && strlen(text) < size && g_utf8_validate(text, -1, NULL))
		g_strlcpy(into, text, size);
}

/* The key of the first member whose value cannot be read, or runs on; NULL when there is none. */
static char *find_parameter(const char *at)
{
	g_autoptr(GString) value = g_string_new(NULL);

	for (char before = '{'; *(at = loose_skip(at)) == before; before = ',') {
		const char *key = loose_skip(at + 1);
		gsize length;

		key += strspn(key, QUOTES);
		length = strspn(key, KEY);
		at = loose_skip(key + length + strspn(key + length, QUOTES));
		if (*at++ != ':')
			break;
		if (!loose_read(&at, NULL, value) || !strchr(",}", *loose_skip(at)))
			return g_strndup(key, length);
	}
	return NULL;
}

void fault_add_call(Fault *fault, guint position, const char *tool, const char *arguments)
{
	g_autofree char *path = NULL, *parameter = NULL;

	if (fault->count++ > 0)
		return;
	path = loose_string(loose_member(arguments, "path"));
	parameter = arguments ? find_parameter(arguments) : NULL;
	fault->position = position;
	keep(fault->tool, sizeof fault->tool, tool);
	keep(fault->path, sizeof fault->path, path);
	keep(fault->parameter, sizeof fault->parameter, parameter);
}

void fault_add_block(Fault *fault, guint position, const char *block)
{
	const char *marker_end = *block == '{' ? block : block + strcspn(block, ">]");
	const char *envelope = loose_skip(marker_end + (*block != '{' && *marker_end));
	g_autofree char *tool = loose_string(loose_member(envelope, "name"));

	fault_add_call(fault, position, tool, loose_member(envelope, "arguments"));
}
