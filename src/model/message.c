#include "model/message.h"

/* clang-format off */
static const Record call_record = RECORD(ToolCall,
	FIELD(ToolCall, id, STRING),
	FIELD(ToolCall, name, STRING),
	FIELD(ToolCall, arguments, STRING));

static const Record round_record = RECORD(RoundFacts,
	FIELD(RoundFacts, number, INT),
	FIELD(RoundFacts, model, STRING),
	FIELD(RoundFacts, read, INT),
	FIELD(RoundFacts, written, INT),
	FIELD(RoundFacts, context, INT),
	FIELD(RoundFacts, seconds, DOUBLE));

const Record message_record = RECORD(Message,
	FIELD(Message, role, STRING, .required = true),
	FIELD(Message, content, STRING),
	FIELD(Message, reasoning, STRING),
	FIELD(Message, calls, LIST, .record = &call_record),
	FIELD(Message, call_id, STRING),
	FIELD(Message, declined, BOOL),
	FIELD(Message, round, RECORD, .record = &round_record));
/* clang-format on */

Message *message_new(const char *role, const char *content)
{
	Message *message = g_new0(Message, 1);

	message->role = g_strdup(role);
	message->content = g_strdup(content);
	message->calls = g_ptr_array_new();
	return message;
}

void message_add_call(Message *message, const char *id, const char *name, const char *arguments)
{
	ToolCall *call = g_new0(ToolCall, 1);

	*call = (ToolCall){ g_strdup(id), g_strdup(name), g_strdup(arguments) };
	g_ptr_array_add(message->calls, call);
}

bool message_is(const Message *message, const char *role)
{
	return g_str_equal(message->role, role);
}

void message_free(Message *message)
{
	record_clear(&message_record, message);
	g_free(message);
}

static void clean(const Masker *masker, char **text)
{
	g_autofree char *masked = mask_text(masker, *text);

	text_take(text, masked ? g_utf8_make_valid(masked, -1) : NULL);
}

void message_mask(Message *message, const Masker *masker)
{
	clean(masker, &message->content);
	clean(masker, &message->reasoning);
	for (guint i = 0; i < message->calls->len; i++) {
		ToolCall *call = message->calls->pdata[i];
		g_autoptr(json_object) args = json_parse(call->arguments, -1, NULL);

		if (mask_strings(masker, args))
			text_set(&call->arguments, json_text(args));
	}
}
