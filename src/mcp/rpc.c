#include "mcp/rpc.h"

#include "base/error.h"

void rpc_message_clear(RpcMessage *message)
{
	g_clear_pointer(&message->id, g_free);
	g_clear_pointer(&message->method, g_free);
}

Raw rpc_parse(const char *text, gsize length, GError **error)
{
	Raw json = raw_parse(text, length);
	g_autoptr(json_object) lenient = NULL;

	if (json.text)
		return json;
	if (!g_utf8_validate_len(text, length, NULL))
		error_set(error, ERR_INVALID, "the message is not UTF-8; send it as UTF-8");
	else if ((lenient = json_parse(text, length, error))) /* which names the place */
		error_set(error, ERR_INVALID, "invalid JSON; quote and escape every string");
	return json;
}

char *rpc_copy_id(Raw value)
{
	char kind = raw_kind(value);

	return kind == '"' || kind == '-' || g_ascii_isdigit(kind)
		       ? g_strndup(value.text, value.length)
		       : NULL;
}

char *rpc_copy_param(const RpcMessage *message, const char *key)
{
	return raw_string(raw_get(message->params, key));
}

static Raw if_object(Raw value)
{
	return raw_kind(value) == '{' ? value : (Raw){ 0 };
}

const char *rpc_read(Raw json, RpcMessage *message)
{
	Raw version = { 0 }, id = { 0 }, method = { 0 }, params = { 0 };

	*message = (RpcMessage){ .whole = json };
	raw_foreach(member, json) {
		Raw *part = raw_says(member.key, "jsonrpc")  ? &version
			    : raw_says(member.key, "id")     ? &id
			    : raw_says(member.key, "method") ? &method
			    : raw_says(member.key, "params") ? &params
			    : raw_says(member.key, "result") ? &message->result
			    : raw_says(member.key, "error")  ? &message->error
							     : NULL;

		if (part)
			*part = member.value;
	}
	message->id = rpc_copy_id(id);
	message->method = raw_string(method);
	message->params = if_object(params);
	message->meta = if_object(raw_get(message->params, "_meta"));
	if (!raw_says(version, "2.0"))
		return "a message must be an object with \"jsonrpc\": \"2.0\"";
	if (!message->method)
		return message->result.text || message->error.text
			       ? NULL
			       : "a request needs a 'method', as a string";
	if (!message->id && id.text)
		return "'id' must be a string or a number";
	if (!message->params.text && params.text && !raw_is(params, "null"))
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
	raw_close(out, '}');
	g_string_append_c(out, '}');
}

RpcCode rpc_error(GString *out, const char *id, RpcCode code, const char *data, const char *format,
		  ...)
{
	g_autofree char *message = TEXT_FORMAT_REST(format);

	begin_message(out, id ? id : "null");
	g_string_append_printf(out, "\"error\":{\"code\":%d,\"message\":", code);
	json_quote(out, message, -1);
	if (data)
		g_string_append_printf(out, ",\"data\":%s", data);
	g_string_append(out, "}}");
	return code;
}

void rpc_append_member(GString *out, const char *key, Raw value)
{
	if (!value.text)
		return;
	g_string_append_c(out, '"');
	g_string_append(out, key);
	raw_append(g_string_append(out, "\":"), value);
	g_string_append_c(out, ',');
}

void rpc_request(GString *out, const char *id, const char *method, const char *params)
{
	begin_message(out, id);
	g_string_append_printf(out, "\"method\":\"%s\",\"params\":%s}", method, params);
}
