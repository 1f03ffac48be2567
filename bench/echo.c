/* The fastest stdio MCP server that we could think of, for proxies to stand in front of. */
#include <unistd.h>

#include "mcp/lines.h"
#include "json/raw.h"

#define MAX_LINE_BYTES (16 << 20)

static void append_result(GString *out, Raw method, Raw params)
{
	if (raw_says(method, "tools/call"))
		g_string_append_printf(out, "{\"content\":[{\"type\":\"text\",\"text\":%.*s}]}",
				       RAW_FORMAT(raw_get(raw_get(params, "arguments"), "text")));
	else if (raw_says(method, "tools/list"))
		g_string_append(out,
				"{\"tools\":[{\"name\":\"echo\",\"inputSchema\":{\"type\":"
				"\"object\",\"properties\":{\"text\":{\"type\":\"string\"}}}}]}");
	else if (raw_says(method, "initialize"))
		g_string_append(
			out, "{\"protocolVersion\":\"2025-11-25\",\"capabilities\":{\"tools\":{}},"
			     "\"serverInfo\":{\"name\":\"echo\",\"version\":\"1\"}}");
	else
		g_string_append(out, "{}");
}

int main(void)
{
	g_autoptr(GString) out = g_string_new(NULL);
	g_auto(Lines) lines = { 0 };
	const char *line;
	gsize length;

	for (lines_init(&lines, NULL); !lines.ended;) {
		lines_read(&lines, STDIN_FILENO);
		while (lines_take(&lines, MAX_LINE_BYTES, &line, &length) == LINE_TAKEN) {
			Raw request = raw_parse(line, length), id = raw_get(request, "id");

			if (!id.text)
				continue;
			g_string_printf(out, "{\"jsonrpc\":\"2.0\",\"id\":%.*s,\"result\":",
					RAW_FORMAT(id));
			append_result(out, raw_get(request, "method"), raw_get(request, "params"));
			lines_write(STDOUT_FILENO, g_string_append_c(out, '}')->str);
		}
	}
}
