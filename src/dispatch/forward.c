#include "dispatch/forward.h"

#include "dispatch/relay.h"
#include "upstream/link/request_headers.h"
#include "upstream/rows.h"

/* Parameters that begin with the string `name` between two pieces of JSON. */
static GString *begin_params(const char *opening, const char *name, const char *closing)
{
	GString *params = g_string_new(opening);

	json_quote(params, name, -1);
	return g_string_append(params, closing);
}

static void pass_param(Relayed *what, const Request *request, const char *key)
{
	rpc_append_member(what->params, key, raw_get(request->message.params, key));
}

/* An upstream's schema may want arguments repeated in headers, which a proxy may have trusted. */
static RpcCode check_mirror(const McpHeaders *headers, const RpcMessage *message, Raw schema,
			    GString *out)
{
	g_autoptr(GPtrArray) wanted = g_ptr_array_new_with_free_func(g_free);

	request_headers_add(wanted, message->method, message->params, schema);
	for (guint i = 0; i < wanted->len; i++) {
		char *name = wanted->pdata[i], *value = strpbrk(name, ":;");

		*value++ = '\0';
		if (g_str_has_prefix(name, "Mcp-Param-") &&
		    !revision_header_says(headers->find(headers->request, name), value))
			return rpc_error(out, message->id, RPC_HEADER_MISMATCH, NULL,
					 "the header '%s' is missing or differs from the body",
					 name);
	}
	return RPC_OK;
}

RpcCode forward_call(Session *session, const Request *request, const Tool *tool, GString *out)
{
	const UpstreamItem *item = rows_item(tool);
	Relayed what = { item->upstream, tool->name, .tool = tool };

	if (request->stateless && session->headers &&
	    request_headers_has_marks(raw_of(item->schema)) &&
	    check_mirror(session->headers, &request->message, raw_of(item->schema), out) != RPC_OK)
		return RPC_HEADER_MISMATCH;
	what.params = begin_params("\"name\":", item->own_name, ",");
	return relay_request(session, request, &what, out);
}

static RpcCode refuse_prompt(const Request *request, const char *name, GString *out)
{
	g_autofree char *shown = text_excerpt(name ? name : "", 80);

	return rpc_error(out, request->message.id, RPC_INVALID_PARAMS, NULL,
			 "unknown prompt '%s'; choose from prompts/list", shown);
}

RpcCode forward_get_prompt(Session *session, const Request *request, GString *out)
{
	g_autofree char *name = rpc_copy_param(&request->message, "name");
	const UpstreamItem *item = name ? endpoint_find_prompt(session->endpoint, name) : NULL;
	Relayed what;

	if (!item)
		return refuse_prompt(request, name, out);
	what = (Relayed){ item->upstream, name, begin_params("\"name\":", item->own_name, ",") };
	pass_param(&what, request, "arguments");
	return relay_request(session, request, &what, out);
}

RpcCode forward_read_resource(Session *session, const Request *request, GString *out)
{
	g_autofree char *uri = rpc_copy_param(&request->message, "uri");
	Relayed what = { uri ? endpoint_route_resource(session->endpoint, uri) : NULL, uri };

	if (!what.upstream)
		return request_refuse_resource(request, uri, out);
	what.params = begin_params("\"uri\":", uri, ",");
	return relay_request(session, request, &what, out);
}

RpcCode forward_complete(Session *session, const Request *request, GString *out)
{
	Raw ref = raw_get(request->message.params, "ref");
	bool of_prompt = raw_says(raw_get(ref, "type"), "ref/prompt");
	g_autofree char *name = raw_string(raw_get(ref, of_prompt ? "name" : "uri"));
	const Endpoint *endpoint = session->endpoint;
	Relayed what = { .subject = name };

	if (of_prompt) {
		const UpstreamItem *item = name ? endpoint_find_prompt(endpoint, name) : NULL;

		if (!item)
			return refuse_prompt(request, name, out);
		what.upstream = item->upstream;
		what.params = begin_params(
			"\"ref\":{\"type\":\"ref/prompt\",\"name\":", item->own_name, "},");
	} else {
		what.upstream = name ? endpoint_route_resource(endpoint, name) : NULL;
		if (!what.upstream)
			return request_refuse_resource(request, name, out);
		what.params =
			begin_params("\"ref\":{\"type\":\"ref/resource\",\"uri\":", name, "},");
	}
	pass_param(&what, request, "argument");
	pass_param(&what, request, "context");
	return relay_request(session, request, &what, out);
}
