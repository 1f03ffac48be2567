#include "toolbox/screen.h"

#include "json/json.h"

/* Handlers that page themselves may add a line or two on how to go on. */
#define CAP_SLACK 300

typedef enum {
	CUT_NOTHING,
	CUT_TEXTS, /* the members called "text": an image is of no use unless it is whole */
	CUT_STRINGS,
} Cut;

typedef struct {
	const Masker *masker;
	Cut cut;
	gsize room; /* that is left for the strings which may be cut */
	GString *out;
} Screen;

bool screen_cap(GString *text, gsize limit)
{
	gsize length = text->len;

	if (length <= limit + CAP_SLACK)
		return false;
	g_string_truncate(text, text_fit(text->str, length, limit));
	g_string_append_printf(text, "\n[cut: %zu of %zu bytes shown; ask for less at a time]",
			       text->len, length);
	return true;
}

/* An escape may hide a secret, so only a text without any can be judged as it stands. */
static bool is_clean(const Masker *masker, Raw value)
{
	return !memchr(value.text, '\\', value.length) &&
	       !mask_would_hide(masker, value.text, value.length);
}

static GString *decode(Raw scalar)
{
	GString *text = raw_decode(scalar);

	return text ? text : g_string_new_len(scalar.text, scalar.length);
}

static void copy_scalar(Screen *screen, Raw scalar, bool may_cut)
{
	g_autoptr(GString) text = NULL;
	bool changed = false;

	if ((may_cut && scalar.length > screen->room) || !is_clean(screen->masker, scalar)) {
		text = decode(scalar);
		changed = mask_apply(screen->masker, text);
		changed |= may_cut && screen_cap(text, screen->room);
	}
	if (changed)
		json_quote(screen->out, text->str, text->len);
	else
		raw_append(screen->out, scalar);
	if (may_cut)
		screen->room -= MIN(screen->room, text ? text->len : scalar.length);
}

static void copy_entry(Screen *screen, RawEntry entry)
{
	char kind = raw_kind(entry.value);

	if (entry.key.text) {
		copy_scalar(screen, entry.key, false);
		g_string_append_c(screen->out, ':');
	}
	if (kind != '{' && kind != '[') {
		copy_scalar(screen, entry.value,
			    kind == '"' &&
				    (screen->cut == CUT_STRINGS ||
				     (screen->cut == CUT_TEXTS && raw_says(entry.key, "text"))));
		return;
	}
	g_string_append_c(screen->out, kind);
	raw_foreach(inner, entry.value) {
		copy_entry(screen, inner);
		g_string_append_c(screen->out, ',');
	}
	raw_close(screen->out, kind == '{' ? '}' : ']');
}

void screen_value(const Masker *masker, Raw value, GString *out)
{
	if (is_clean(masker, value))
		raw_append(out, value);
	else
		copy_entry(&(Screen){ .masker = masker, .out = out }, (RawEntry){ .value = value });
}

static void copy_member(const Masker *masker, RawEntry member, GString *out)
{
	screen_value(masker, member.key, out);
	screen_value(masker, member.value, g_string_append_c(out, ':'));
	g_string_append_c(out, ',');
}

void screen_members(const Masker *masker, Raw object, Strings except, GString *out)
{
	raw_foreach(member, object) {
		if (member.key.text && !raw_is_among(member.key, except))
			copy_member(masker, member, out);
	}
}

/* Cutting its long strings keeps its shape. Returns false when that is not enough. */
static bool copy_structured(const Masker *masker, Raw structured, gsize limit, GString *out)
{
	gsize start = out->len;

	copy_entry(&(Screen){ masker, CUT_STRINGS, limit, out },
		   (RawEntry){ raw_of("\"structuredContent\""), structured });
	g_string_append_c(out, ',');
	if (out->len - start <= 2 * limit)
		return true;
	g_string_truncate(out, start);
	return false;
}

static void copy_blocks(const Masker *masker, Raw blocks, gsize limit, GString *out)
{
	Screen screen = { masker, CUT_TEXTS, limit, out };
	guint dropped = 0;

	raw_foreach(block, blocks) {
		Raw type = raw_get(block.value, "type");

		if (!screen.room && !raw_says(type, "image") && !raw_says(type, "audio")) {
			dropped++;
			continue;
		}
		copy_entry(&screen, (RawEntry){ .value = block.value });
		g_string_append_c(out, ',');
	}
	if (dropped)
		g_string_append_printf(
			out,
			"{\"type\":\"text\",\"text\":\"[cut: %u more block%s; ask for "
			"less at a time]\"},",
			dropped, text_plural(dropped));
}

void screen_result(const Masker *masker, Raw result, Strings except, gsize limit, bool promised,
		   GString *out)
{
	Raw structured = { 0 };
	bool failed = false;

	if (result.length <= limit) {
		screen_members(masker, result, except, out);
		return;
	}
	raw_foreach(member, result) {
		if (raw_says(member.key, "structuredContent"))
			structured = member.value;
		else if (raw_says(member.key, "isError"))
			failed = raw_is(member.value, "true");
		else if (!raw_says(member.key, "content") && !raw_is_among(member.key, except))
			copy_member(masker, member, out);
	}
	if (structured.text && copy_structured(masker, structured, limit, out))
		structured.text = NULL;
	copy_blocks(masker, raw_get(result, "content"), limit,
		    g_string_append(out, "\"content\":["));
	if (structured.text)
		g_string_append_printf(
			out,
			"{\"type\":\"text\",\"text\":\"[cut: the call was made, but its "
			"structured result has %zu bytes; ask for less at a time]\"}",
			structured.length);
	raw_close(out, ']');
	/* Clients throw away a success that lacks what the tool's output schema promises. */
	g_string_append(out, failed || (structured.text && promised) ? ",\"isError\":true," : ",");
}
