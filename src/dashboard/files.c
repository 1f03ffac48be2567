#include "dashboard/files.h"

/* Generated. */
GResource *dashboard_get_resource(void);

static const char *type_of(const char *path)
{
	if (g_str_has_suffix(path, ".js"))
		return "text/javascript; charset=utf-8";
	if (g_str_has_suffix(path, ".css"))
		return "text/css; charset=utf-8";
	return g_str_has_suffix(path, ".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

/* A browser asks each time whether its copy is current, so that an upgrade shows at once. */
static enum MHD_Result send_bytes(const Exchange *exchange, const char *path, GBytes *bytes)
{
	g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, bytes);
	g_autofree char *tag = g_strconcat("\"", hash, "\"", NULL);
	bool known = g_strcmp0(exchange_header(exchange, "If-None-Match"), tag) == 0;

	return exchange_send(exchange,
			     &(Response){ known ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_OK,
					  type_of(path), g_bytes_ref(bytes),
					  STRINGS("ETag", tag, "Cache-Control", "no-cache") });
}

enum MHD_Result dashboard_send_file(const Exchange *exchange)
{
	const char *path = g_str_equal(exchange->path, "/") ? "/index.html" : exchange->path;
	g_autoptr(GBytes) bytes = g_resource_lookup_data(dashboard_get_resource(), path, 0, NULL);

	if (!bytes || !strv_has(STRINGS("GET", "HEAD"), exchange->method))
		return exchange_refuse(exchange, MHD_HTTP_NOT_FOUND,
				       "no such address; there are /, /mcp, /sse and /health");
	return send_bytes(exchange, path, bytes);
}
