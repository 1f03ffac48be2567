#include "model/calls/formats.h"

#include "json/loose.h"

#define NAME G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.-"
#define MAX_ATTRIBUTES 80

typedef struct Format Format;

typedef struct {
	const Format *format;
	const char *at;
	char *name; /* the last that a pattern captured */
	Message *into;
} Reader;

/*
 * A block is `open`, one or more of `call` body `call_end`, and `close`. In these patterns a space
 * is any white space or none, $ is a name, and * skips to the character that follows it.
 */
struct Format {
	bool (*body)(Reader *reader);
	const char *open, *close; /* `close` may be missing, as servers stop on it */
	const char *call, *call_end;
	const char *value, *value_end; /* around each argument, for read_tags() */
	bool padded;		       /* a value stands on lines of its own */
};

static bool read_tags(Reader *reader);
static bool read_object(Reader *reader);
static bool read_envelopes(Reader *reader);
static bool read_python(Reader *reader);

/* clang-format off */
#define INVOKE(prefix) \
	.call = "<" prefix "invoke name=\"$*\">", .call_end = "</" prefix "invoke>", \
	.value = "<" prefix "parameter name=\"$\"*>", .value_end = "</" prefix "parameter>"
#define FUNCTION \
	.call = "<function=$>", .call_end = "</function>", \
	.value = "<parameter=$>", .value_end = "</parameter>", .padded = true

static const Format formats[] = {
	/* Muse Glimmer */
	{ read_tags, "<atem:function_calls>", "</atem:function_calls>", INVOKE("atem:") },
	{ read_tags, NULL, "</atem:function_calls>", INVOKE("atem:") },
	/* Hermes, Qwen 2.5 and 3, SmolLM, Granite 4 */
	{ read_envelopes, "<tool_call>", "</tool_call>" },
	/* Qwen3-Coder, Qwen 3.5, Nemotron 3, Seed */
	{ read_tags, "<tool_call>", "</tool_call>", FUNCTION },
	{ read_tags, NULL, "</tool_call>", FUNCTION },
	{ read_tags, "<seed:tool_call>", "</seed:tool_call>", FUNCTION },
	/* GLM */
	{ read_tags, .call = "<tool_call> $", .call_end = "</tool_call>",
	  .value = "<arg_key>$</arg_key> <arg_value>", .value_end = "</arg_value>" },
	{ read_object, .call = "<tool_call> $", .close = "</tool_call>" },
	/* Gemma 4 */
	{ read_object, "<|tool_call>", "<tool_call|>", .call = "call:$" },
	/* Mistral */
	{ read_object, .call = "[TOOL_CALLS] $ [ARGS]" },
	{ read_object, .call = "[TOOL_CALLS] $ [CALL_ID]*[ARGS]" },
	{ read_object, .call = "[TOOL_CALLS] $" },
	{ read_envelopes, "[TOOL_CALLS]" },
	/* Llama */
	{ read_envelopes, "<|python_tag|>" },
	{ read_python, "<|python_tag|>" },
	{ read_python, "<|python_start|>", "<|python_end|>" },
	{ read_object, .call = "<function=$>", .close = "</function>" },
	/* DeepSeek */
	{ read_tags, "<｜DSML｜tool_calls>", "</｜DSML｜tool_calls>", INVOKE("｜DSML｜") },
	{ read_tags, "<｜DSML｜function_calls>", "</｜DSML｜function_calls>", INVOKE("｜DSML｜") },
	{ read_object, "<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>",
	  "<｜tool▁call▁begin｜>function<｜tool▁sep｜>$ ```json", "``` <｜tool▁call▁end｜>" },
	{ read_object, "<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>",
	  "<｜tool▁call▁begin｜>$<｜tool▁sep｜>", "<｜tool▁call▁end｜>" },
	/* Kimi */
	{ read_object, "<|tool_calls_section_begin|>", "<|tool_calls_section_end|>",
	  "<|tool_call_begin|> $*<|tool_call_argument_begin|>", "<|tool_call_end|>" },
	/* MiniMax, and models that imitate it */
	{ read_tags, "<minimax:tool_call>", "</minimax:tool_call>", INVOKE("") },
	{ read_tags, "<function_calls>", "</function_calls>", INVOKE("") },
	/* LFM2, Olmo 3 */
	{ read_python, "<|tool_call_start|>", "<|tool_call_end|>" },
	{ read_python, "<function_calls>", "</function_calls>" },
	{ read_python, "<tool_call>", "</tool_call>" },
	/* LM Studio's fallback, Granite 3, Phi-4, Nemotron, Command R */
	{ read_envelopes, "[TOOL_REQUEST]", "[END_TOOL_REQUEST]" },
	{ read_envelopes, "<|tool_call|>", "<|/tool_call|>" },
	{ read_envelopes, "<function_call>", "</function_call>" },
	{ read_envelopes, "<TOOLCALL>", "</TOOLCALL>" },
	{ read_envelopes, "<|START_ACTION|>", "<|END_ACTION|>" },
};
/* clang-format on */

/* Returns the end of the match, or NULL. `name`, unless NULL, gets what $ stood for. */
static const char *match(const char *at, const char *pattern, char **name)
{
	const char *word = NULL;

	for (; *pattern; pattern++) {
		if (*pattern == ' ') {
			at = loose_skip(at);
		} else if (*pattern == '$') {
			word = at;
			at += strspn(at, NAME);
			if (at == word)
				return NULL;
		} else if (*pattern == '*') {
			for (int i = 0; i < MAX_ATTRIBUTES && *at && *at != pattern[1]; i++)
				at++;
		} else if (*at++ != *pattern) {
			return NULL;
		}
	}
	if (word && name) {
		g_free(*name);
		*name = g_strndup(word, strspn(word, NAME));
	}
	return at;
}

/* Moves past white space and `pattern`, if that follows. NULL always does. */
static bool take(Reader *reader, const char *pattern)
{
	const char *end =
		pattern ? match(loose_skip(reader->at), pattern, &reader->name) : reader->at;

	if (end)
		reader->at = end;
	return end != NULL;
}

static bool add_call(Reader *reader, const char *name, const char *arguments)
{
	if (!name || !*name || !arguments || reader->into->calls->len >= MAX_CALLS)
		return false;
	message_add_call(reader->into, NULL, name, arguments);
	return true;
}

/* Begins a member of the object in `out`. A key given twice means that we misread something. */
static bool add_key(GString *out, GStrv *keys, const char *key)
{
	if (strv_has((Strings)*keys, key) || (*keys && g_strv_length(*keys) >= MAX_CALLS))
		return false;
	json_quote(g_string_append(out, *keys ? "," : ""), key, -1);
	g_string_append_c(out, ':');
	strv_add(keys, key);
	return true;
}

/*
 * Values are not escaped, and a file may well hold these very tags. So an end tag counts only when
 * the call goes on after it, by preference when it closes no tag within the value, and not when
 * another follows that would close nothing.
 */
static const char *find_value_end(const Format *format, const char *at)
{
	const char *end = NULL, *nested = NULL;
	int depth = 0;

	for (; (at = strchr(at, '<')); at++) {
		const char *next = match(at, format->value_end, NULL);

		if (match(at, format->value, NULL)) {
			if (end)
				break;
			depth++;
		}
		if (!next)
			continue;
		next = loose_skip(next);
		if (match(next, format->value, NULL) || match(next, format->call_end, NULL)) {
			end = depth == 0 ? at : end;
			nested = nested ? nested : at;
		}
		depth -= depth > 0;
	}
	return end ? end : nested;
}

/* An end tag between a block and the next call shows that a value went on. */
static bool is_misread(const Format *format, const char *at)
{
	for (; format->value && (at = strchr(at, '<')) && !match(at, format->call, NULL); at++) {
		if (match(at, format->value_end, NULL))
			return true;
	}
	return false;
}

static bool read_tags(Reader *reader)
{
	const Format *format = reader->format;
	g_autofree char *tool = g_strdup(reader->name);
	g_autoptr(GString) out = g_string_new("{");
	g_auto(GStrv) keys = NULL;

	while (take(reader, format->value)) {
		const char *start = reader->at, *end = find_value_end(format, start);

		if (!end || !add_key(out, &keys, reader->name))
			return false;
		reader->at = end + strlen(format->value_end);
		start += format->padded && *start == '\n';
		end -= format->padded && end > start && end[-1] == '\n';
		json_quote(out, start, end - start);
	}
	return add_call(reader, tool, g_string_append_c(out, '}')->str);
}

char *formats_read_arguments(const char **at)
{
	g_autoptr(GString) out = g_string_new(NULL);
	g_autofree char *wrapped = NULL, *arguments = NULL;
	const char *inner;

	if (!loose_read(at, NULL, out))
		return NULL;
	if (out->str[0] == '{')
		return g_strdup(out->str);
	inner = wrapped = loose_string(out->str);
	if (wrapped ? text_is_blank(wrapped) : strv_has(STRINGS("null", "[]"), out->str))
		return g_strdup("{}");
	if (wrapped && *loose_skip(wrapped) == '{')
		arguments = formats_read_arguments(&inner);
	return text_is_blank(inner) ? g_steal_pointer(&arguments) : NULL;
}

static bool read_object(Reader *reader)
{
	g_autofree char *arguments = formats_read_arguments(&reader->at);

	return add_call(reader, reader->name, arguments);
}

static const char *first_member(const char *object, Strings keys)
{
	const char *value = NULL;

	for (; *keys && !value; keys++)
		value = loose_member(object, *keys);
	return value;
}

/* Whether the members of `object` are only those that an envelope has. */
static bool is_envelope(const char *object, Strings names, Strings arguments)
{
	g_autoptr(json_object) parsed = json_parse(object, -1, NULL);

	if (!json_object_is_type(parsed, json_type_object))
		return false;
	json_object_object_foreach(parsed, key, value) {
		if (!strv_has(names, key) && !strv_has(arguments, key) &&
		    !strv_has(STRINGS("type", "id", "index", "tool_call_id"), key))
			return false;
	}
	return true;
}

/* {"name": ..., "arguments": ...}, in its many spellings, or a list of them. */
static bool add_envelopes(Reader *reader, const char *text)
{
	Strings names = STRINGS("name", "tool", "tool_name", "function");
	Strings inputs = STRINGS("arguments", "parameters", "args", "params", "input");
	g_autofree char *json = loose_copy(text), *name = NULL, *arguments = NULL;
	const char *inner = first_member(json, STRINGS("tool_calls", "tool_call", "function"));
	guint count = 0;

	if (inner && (*inner == '{' || *inner == '['))
		return add_envelopes(reader, inner);
	for (; (inner = loose_item(json, count)); count++) {
		if (!add_envelopes(reader, inner))
			return false;
	}
	if (count || !json || !is_envelope(json, names, inputs))
		return count > 0;
	name = loose_string(first_member(json, names));
	inner = first_member(json, inputs);
	if (!inner)
		return reader->format->open && add_call(reader, name, "{}");
	arguments = formats_read_arguments(&inner);
	return add_call(reader, name, arguments);
}

static bool read_envelopes(Reader *reader)
{
	const char *close = reader->format->close;
	g_autoptr(GString) json = g_string_new(NULL);
	bool fenced = close && (take(reader, "```json") || take(reader, "```"));
	Reader ahead;

	if (!loose_read(&reader->at, close, json) || !add_envelopes(reader, json->str))
		return false;
	/* One bracket too many is harmless where the block ends right after it. */
	ahead = *reader;
	if (close && (take(&ahead, "}") || take(&ahead, "]")) &&
	    match(loose_skip(ahead.at), close, NULL))
		reader->at = ahead.at;
	if (!take(reader, ";"))
		take(reader, ",");
	return !fenced || take(reader, "```");
}

static bool read_python_call(Reader *reader)
{
	g_autoptr(GString) out = g_string_new("{");
	g_autofree char *tool = NULL;
	g_auto(GStrv) keys = NULL;

	if (!take(reader, "$("))
		return false;
	tool = g_strdup(reader->name);
	while (take(reader, "$ =")) {
		if (!add_key(out, &keys, reader->name) || !loose_read(&reader->at, NULL, out))
			return false;
		if (!take(reader, ","))
			break;
	}
	return take(reader, ")") && add_call(reader, tool, g_string_append_c(out, '}')->str);
}

static bool read_python(Reader *reader)
{
	if (!take(reader, "["))
		return read_python_call(reader);
	do {
		if (!read_python_call(reader))
			return false;
	} while (take(reader, ","));
	return take(reader, "]");
}

void formats_drop_calls(Message *message, guint count)
{
	g_autoptr(Message) dropped = message_new("assistant", NULL);

	while (message->calls->len > count)
		g_ptr_array_add(dropped->calls,
				g_ptr_array_steal_index(message->calls, message->calls->len - 1));
}

static bool read_call(Reader *reader)
{
	const Format *format = reader->format;
	const char *start = reader->at;
	guint count = reader->into->calls->len;

	if (take(reader, format->call) && format->body(reader) && take(reader, format->call_end))
		return true;
	formats_drop_calls(reader->into, count);
	reader->at = start;
	return false;
}

/* A block that is not closed must end the text, or stand right before the next. */
static bool read_block(const Format *format, const char **at, Message *into)
{
	Reader reader = { .format = format, .at = *at, .into = into };
	const char *start = format->open ? format->open : format->call, *next;
	guint count = into->calls->len;
	bool whole = take(&reader, format->open) && read_call(&reader);

	while (whole && read_call(&reader))
		;
	next = loose_skip(reader.at);
	if (whole && format->close && !take(&reader, format->close))
		whole = !*next || match(next, start, NULL) || (!format->open && *next != '<');
	whole = whole && !is_misread(format, reader.at);
	g_free(reader.name);
	if (whole)
		*at = reader.at;
	else
		formats_drop_calls(into, count);
	return whole;
}

CallBlock formats_read(const char **at, Message *into)
{
	CallBlock block = BLOCK_NONE;

	for (const Format *format = formats; format < formats + G_N_ELEMENTS(formats); format++) {
		const char *after = match(*at, format->open ? format->open : format->call, NULL);

		if (!after)
			continue;
		if (read_block(format, at, into))
			return BLOCK_WHOLE;
		/* In a sentence, a marker is followed by words or punctuation. */
		if (*after && strchr(" .,;:)\"'`", *after))
			after += strspn(after, " ");
		else if (format->open)
			after = "";
		block = MAX(block, strchr("{[<\r\n", *after) ? BLOCK_BROKEN : BLOCK_NAMED);
	}
	return block;
}

/*
 * A value may hold the closing marker too, so it counts only outside double quotes, and never after
 * a tag, since values between tags are not quoted.
 */
static const char *past_close(const char *at, const char *close)
{
	bool quoted = false;

	for (; *at; at++) {
		const char *end = quoted ? NULL : match(at, close, NULL);

		if (end || (!quoted && *at == '<'))
			return end;
		quoted ^= *at == '"';
		at += *at == '\\' && at[1];
	}
	return NULL;
}

const char *formats_past_broken(const char *at)
{
	for (const Format *format = formats; format < formats + G_N_ELEMENTS(formats); format++) {
		const char *after =
			format->open && format->close ? match(at, format->open, NULL) : NULL;

		if (after)
			return past_close(after, format->close);
	}
	return NULL;
}

bool formats_read_bare(const char **at, Message *into)
{
	static const Format json = { read_envelopes }, python = { read_python };

	return read_block(&json, at, into) || read_block(&python, at, into);
}
