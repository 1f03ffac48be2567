#include "mcp/rpc.h"

#include "base/error.h"

#define BOM "\xef\xbb\xbf"

json_object *rpc_parse(const char *text, gsize length, GError **error)
{
	gsize skip = length >= strlen(BOM) && memcmp(text, BOM, strlen(BOM)) == 0 ? strlen(BOM) : 0;

	if (g_utf8_validate_len(text, length, NULL))
		return json_parse(text + skip, length - skip, error);
	error_set(error, ERR_INVALID, "the message is not UTF-8; send it as UTF-8");
	return NULL;
}

const char *rpc_get_id(json_object *object, const char *key)
{
	json_object *id = json_object_object_get(object, key);
	json_type type = json_object_get_type(id);

	if (type == json_type_int || type == json_type_string || type == json_type_double)
		return json_text(id);
	return NULL;
}

static bool has_member(json_object *object, const char *key)
{
	return json_object_object_get_ex(object, key, NULL);
}

const char *rpc_read(json_object *json, RpcMessage *message)
{
	*message = (RpcMessage){
		.json = json,
		.id = rpc_get_id(json, "id"),
		.method = json_get_string(json, "method"),
		.params = json_get(json, "params", json_type_object),
	};
	message->meta = json_get(message->params, "_meta", json_type_object);
	if (g_strcmp0(json_get_string(json, "jsonrpc"), "2.0") != 0)
		return "a message must be an object with \"jsonrpc\": \"2.0\"";
	if (!message->method)
		return has_member(json, "result") || has_member(json, "error")
			       ? NULL
			       : "a request needs a 'method', as a string";
	if (!message->id && has_member(json, "id"))
		return "'id' must be a string or a number";
	if (!message->params && json_object_object_get(json, "params"))
		return "'params' must be an object";
	return NULL;
}

static void begin_message(GString *out, const char *id)
{
	g_string_append(out, "{\"jsonrpc\":\"2.0\",");
	if (id) {
		g_string_append(out, "\"id\":");
		g_string_append(out, id);
		g_string_append_c(out, ',');
	}
}

void rpc_begin_result(GString *out, const char *id)
{
	begin_message(out, id);
	g_string_append(out, "\"result\":{");
}

void rpc_end_result(GString *out)
{
	if (out->str[out->len - 1] == ',')
		g_string_truncate(out, out->len - 1);
	g_string_append(out, "}}");
}

RpcCode rpc_error(GString *out, const char *id, RpcCode code, const char *data, const char *format,
		  ...)
{
	g_autofree char *message = NULL;
	va_list args;

	va_start(args, format);
	message = g_strdup_vprintf(format, args);
	va_end(args);
	begin_message(out, id ? id : "null");
	g_string_append_printf(out, "\"error\":{\"code\":%d,\"message\":", code);
	json_quote(out, message, -1);
	if (data)
		g_string_append_printf(out, ",\"data\":%s", data);
	g_string_append(out, "}}");
	return code;
}

void rpc_request(GString *out, const char *id, const char *method, const char *params)
{
	begin_message(out, id);
	g_string_append_printf(out, "\"method\":\"%s\",\"params\":%s}", method, params);
}
