/*
 * Source code and manuals are full of made-up passwords, and a mask there keeps a model from doing
 * its work. So each rule asks for the syntax of a settings file, or for a value that looks real.
 */
#include "base/passwords.h"

#define AFTER_SCHEME "://"
#define BUNDLER "BUNDLE_"
#define ADDRESS_ENDS " \t\r\n\"'`<>\\"
#define VALUE_MARKS "-_.+/="
#define MIN_VALUE_BYTES 6
#define MIN_PASSWORD_BYTES 8
#define MIN_TOKEN_BYTES 20
#define MAX_PATH_BYTES 300 /* of an address, that are looked at */

/*
 * All but the first begin the names of settings. Each is looked for by its three bytes from `clue`
 * on, since words like "text" and "_path" are everywhere.
 */
static const struct Lead {
	const char *word;
	gsize clue;
} leads[] = {
	{ AFTER_SCHEME },   { "_authToken" },	{ "_auth" },	      { "_password", 3 },
	{ "npmAuthToken" }, { "npmAuthIdent" }, { "extraheader", 3 }, { "extraHeader", 3 },
	{ BUNDLER },	    { NULL },
};

typedef struct {
	const char *start, *end;
} Range;

static gsize length_of(Range range)
{
	return range.end - range.start;
}

static bool is_among(char c, const char *set)
{
	return c && strchr(set, c);
}

static const char *past(Range text, const char *set)
{
	while (text.start < text.end && is_among(*text.start, set))
		text.start++;
	return text.start;
}

static const char *up_to(Range text, const char *set)
{
	while (text.start < text.end && !is_among(*text.start, set))
		text.start++;
	return text.start;
}

static bool has_any(Range text, const char *set)
{
	return up_to(text, set) < text.end;
}

/* Moves past the first of `words` with which `text` begins, in any case. */
static bool take_first(Range *text, Strings words)
{
	strv_foreach(word, words) {
		gsize length = strlen(*word);

		if (length <= length_of(*text) &&
		    !g_ascii_strncasecmp(text->start, *word, length)) {
			text->start += length;
			return true;
		}
	}
	return false;
}

/* The same at its end, where case counts. */
static bool take_last(Range *text, Strings words)
{
	strv_foreach(word, words) {
		gsize length = strlen(*word);

		if (length <= length_of(*text) && !memcmp(text->end - length, *word, length)) {
			text->end -= length;
			return true;
		}
	}
	return false;
}

static bool looks_made_by_chance(Range text, gsize least)
{
	return length_of(text) >= least && has_any(text, G_CSET_DIGITS) &&
	       has_any(text, G_CSET_a_2_z G_CSET_A_2_Z);
}

/* ---- Addresses ---- */

/* A variable, a format's field, a mask, or a word that says what belongs there. */
static bool is_placeholder(Range text)
{
	Range rest = text;

	if (length_of(text) == 0 || *text.start == '$' || has_any(text, "{}[]") ||
	    past(text, "*x.") == text.end)
		return true;
	return take_first(&rest, STRINGS("password", "passwd", "pass", "secret", "token", "%s",
					 "x-oauth-basic")) &&
	       length_of(rest) == 0;
}

/* Whether the address is a Git repository's, or the value of a setting such as `url`. */
static bool is_of_remote(Range before, Range after)
{
	after.end =
		up_to((Range){ after.start, after.start + MIN(length_of(after), MAX_PATH_BYTES) },
		      ADDRESS_ENDS);
	if (!take_last(&before, STRINGS("http", "https")))
		return false;
	return take_last(&after, STRINGS(".git", ".git/")) ||
	       take_last(&before, STRINGS("[url \"")) ||
	       (take_last(&before, STRINGS(" = ", "=", "\" \"", " \"")) &&
		take_last(&before, STRINGS("url", "registry", "proxy")));
}

static bool is_loopback(Range host)
{
	return take_first(&host, STRINGS("localhost", "127.", "[::1]"));
}

static Range find_in_address(Range before, Range text)
{
	const char *end = up_to(text, ADDRESS_ENDS "/");
	const char *sign = memrchr(text.start, '@', end - text.start);
	Range user = { text.start, sign ? up_to((Range){ text.start, sign }, ":") : text.start };
	Range password = { user.end + (sign && user.end < sign), sign ? sign : user.end };
	bool is_remote = sign && is_of_remote(before, (Range){ sign, text.end });

	if (is_placeholder(password)) {
		bool is_token = is_remote && !is_placeholder(user) && !has_any(user, ".%") &&
				looks_made_by_chance(user, MIN_TOKEN_BYTES);

		return is_token ? user : (Range){ 0 };
	}
	if (is_remote || (looks_made_by_chance(password, MIN_PASSWORD_BYTES) &&
			  !is_loopback((Range){ sign + 1, end })))
		return password;
	return (Range){ 0 };
}

/* ---- Settings ---- */

/* Not a member's or a variable's name, though a line of a diff may begin with its sign. */
static bool begins_name(Range before)
{
	if (take_last(&before, STRINGS("+", "-")))
		return length_of(before) == 0 || before.end[-1] == '\n';
	return length_of(before) == 0 ||
	       !(g_ascii_isalnum(before.end[-1]) || is_among(before.end[-1], VALUE_MARKS "$>"));
}

/* What stands between the quotes with which `text` begins, unless that is a placeholder. */
static Range find_quoted(Range text)
{
	Range value = { text.start + 1, text.end };

	if (length_of(text) == 0 || !is_among(*text.start, "\"'"))
		return (Range){ 0 };
	value.end = up_to(value, *text.start == '"' ? "\"\r\n" : "'\r\n");
	if (value.end == text.end || *value.end != *text.start || *value.start == '$' ||
	    length_of(value) < MIN_VALUE_BYTES || (!has_any(value, ":") && is_placeholder(value)))
		return (Range){ 0 };
	return value;
}

/* Yarn's `"NAME" "VALUE"` and `NAME "VALUE"`, and in its later versions `npmAuth...: "VALUE"`. */
static Range find_in_yarn(Range before, const char *name, Range text)
{
	if (!begins_name(before) ||
	    !take_first(&text, *name == '_' ? STRINGS("\" ", " ") : STRINGS(": ")))
		return (Range){ 0 };
	return find_quoted(text);
}

/* Bundler names a log-in after its host, with "__" for each dot: `BUNDLE_GEMS__ORG: "VALUE"`. */
static Range find_in_bundler(Range before, Range text)
{
	Range name = { text.start, up_to(text, " =\t\r\n\"'") }, value = { name.end, text.end };
	Range quoted;

	if (!begins_name(before) || !memmem(name.start, length_of(name), "__", 2) ||
	    take_first(&text, STRINGS("BUILD__", "GEM__", "LOCAL__", "MIRROR__", "PATH__")) ||
	    !take_first(&value, name.end[-1] == ':' ? STRINGS(" ") : STRINGS("=")))
		return (Range){ 0 };
	quoted = find_quoted(value);
	if (quoted.start)
		return quoted;
	value.end = up_to(value, ADDRESS_ENDS);
	return length_of(value) >= MIN_VALUE_BYTES && !is_placeholder(value) ? value : (Range){ 0 };
}

/* `text` follows the name. In code such a name is given another name, with blanks around the sign.
 */
static Range find_in_setting(Range before, Range text)
{
	const char *sign = past(text, " ");
	Range value = { sign + (sign < text.end), text.end };
	bool is_header, is_tight;

	if (sign == text.end || !is_among(*sign, "=:"))
		return (Range){ 0 };
	value.start = past(value, " \"'");
	is_tight = *sign == '=' && value.start == text.start + 1;
	is_header = take_first(&value, STRINGS("authorization: basic ", "authorization: bearer "));
	if (!is_header && !begins_name(before))
		return (Range){ 0 };
	value.end = past(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS VALUE_MARKS);
	if (value.end < text.end && !is_among(*value.end, ADDRESS_ENDS))
		return (Range){ 0 };
	if (is_header || is_tight ? length_of(value) >= MIN_VALUE_BYTES
				  : looks_made_by_chance(value, MIN_PASSWORD_BYTES))
		return value;
	return (Range){ 0 };
}

static Range find_after(const char *lead, Range before, Range text)
{
	Range found;

	if (g_str_equal(lead, AFTER_SCHEME))
		return find_in_address(before, text);
	if (g_str_equal(lead, BUNDLER))
		return find_in_bundler(before, text);
	found = find_in_setting(before, text);
	return found.start || g_str_has_prefix(lead, "extra") ? found
							      : find_in_yarn(before, lead, text);
}

/* An address is one word, but a setting's value may fill the rest of its line. */
gsize passwords_find_open(const char *text, gsize length)
{
	const char *end = text + length, *first = end, *word = end;
	const char *line = memrchr(text, '\n', length) ?: text;

	while (word > line && !is_among(word[-1], ADDRESS_ENDS))
		word--;
	for (const struct Lead *lead = leads; lead->word; lead++) {
		const char *start = lead == leads ? word : line;
		const char *found = memmem(start, end - start, lead->word, strlen(lead->word));

		first = found ? MIN(first, found) : first;
	}
	return first - text;
}

const char *passwords_clue(guint index)
{
	return leads[index].word ? leads[index].word + leads[index].clue : NULL;
}

bool passwords_find(const char *text, gsize length, gsize at, gsize *from, gsize *to)
{
	Range found = { 0 };

	for (const struct Lead *lead = leads; lead->word && !found.start; lead++) {
		Range before = { text, text + at - MIN(at, lead->clue) },
		      rest = { before.end, text + length };

		if (at >= lead->clue && *lead->word == *rest.start &&
		    take_first(&rest, STRINGS(lead->word)))
			found = find_after(lead->word, before, rest);
	}
	if (!found.start)
		return false;
	*from = found.start - text;
	*to = found.end - text;
	return true;
}
