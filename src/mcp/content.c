#include "mcp/content.h"

static void describe(Raw block, Raw resource, GString *out)
{
	g_autofree char *type = raw_string(raw_get(block, "type"));
	g_autofree char *uri = raw_string(raw_get(resource, "uri"));
	g_autofree char *media = raw_string(raw_get(resource, "mimeType"));

	g_string_append_printf(out, "[%s", type ? type : "content");
	if (uri || media)
		g_string_append_printf(out, ": %s", uri ? uri : media);
	g_string_append_c(out, ']');
}

bool content_to_text(Raw result, GString *out)
{
	Raw blocks = raw_get(result, "content"), structured = raw_get(result, "structuredContent");
	const char *separator = "";
	bool has_text = false;

	raw_foreach(block, blocks) {
		Raw embedded = raw_get(block.value, "resource");
		Raw outer = embedded.text ? embedded : block.value;
		g_autofree char *text = raw_string(raw_get(outer, "text"));

		g_string_append(out, separator);
		if (text)
			g_string_append(out, text);
		else
			describe(block.value, outer, out);
		has_text |= text != NULL;
		separator = "\n";
	}
	if (!has_text && structured.text)
		raw_append(g_string_append(out, separator), structured);
	return !raw_is(raw_get(result, "isError"), "true");
}
