/*
 * One pass, whatever the number of secrets: a table of hashes says at which positions a secret or a
 * key could begin, and only those are looked at. Every search is linear and none can give up, since
 * what a search misses is shown.
 */
#include "base/mask.h"

#include <stdlib.h>

#include "base/mask_keys.h"
#include "base/passwords.h"

#define LEAD_BYTES 3
#define FILTER_BITS 14
#define STRIDE 8
#define DIGEST_DIGITS 32

typedef struct {
	char *value; /* NULL for one that is known by its fingerprint alone */
	char *mask, *digest;
	gsize length;
	guint lead;
} Secret;

/* What may begin at a position. */
enum {
	LEAD_SECRET = 1,
	LEAD_KEY = 2,
	LEAD_PASSWORD = 4,
};

struct Masker {
	GArray *secrets;
	GStrv fingerprints;
	guint8 filter[1 << FILTER_BITS];
};

/* Stored fingerprints hold this hash, so it must stay as it is. */
static inline guint hash_lead(const char *text)
{
	guint32 lead = 0;

	/* Reads one byte more than it needs, which every caller has. */
	memcpy(&lead, text, sizeof lead);
	return (GUINT32_FROM_LE(lead) * (0x9e3779b1U << 8)) >> (32 - FILTER_BITS);
}

/* ---- Named secrets ---- */

/* Whether the bytes are only part of one of our masks: a secret's value may be another's name. */
static bool is_in_mask(const MaskScan *scan, gsize from, gsize to)
{
	const char *open =
		memrchr(scan->text + from + 1 - MIN(from + 1, 80), '[', MIN(from + 1, 80));
	gsize at = open ? open - scan->text : 0;

	if (!open || !scan_has_at(scan, at, MASK_PREFIX))
		return false;
	for (guint i = 0; i < scan->masker->secrets->len; i++) {
		const char *mask = g_array_index(scan->masker->secrets, Secret, i).mask;

		if (scan_has_at(scan, at, mask))
			return to <= at + strlen(mask);
	}
	return scan_has_at(scan, at, KEY_MASK) && to <= at + strlen(KEY_MASK);
}

static char *digest_value(const char *mask, const char *value, gsize length)
{
	char *digest = g_compute_hmac_for_data(G_CHECKSUM_SHA256, (const guchar *)mask,
					       strlen(mask), (const guchar *)value, length);

	digest[DIGEST_DIGITS] = '\0';
	return digest;
}

static bool is_value(const Secret *secret, const char *text)
{
	g_autofree char *digest = NULL;

	if (secret->value)
		return memcmp(text, secret->value, secret->length) == 0;
	digest = digest_value(secret->mask, text, secret->length);
	return g_str_equal(digest, secret->digest);
}

static void find_secrets(MaskScan *scan, gsize at)
{
	guint lead = hash_lead(scan->text + at);

	for (guint i = 0; i < scan->masker->secrets->len; i++) {
		const Secret *secret = &g_array_index(scan->masker->secrets, Secret, i);

		if (secret->lead == lead && secret->length <= scan->length - at &&
		    is_value(secret, scan->text + at) && !is_in_mask(scan, at, at + secret->length))
			scan_hide(scan, at, at + secret->length, secret->mask);
	}
}

/* ---- Masking ---- */

/* The first position from `at` on, and before `end`, that the filter lets through. */
__attribute__((noinline)) static gsize skip(const guint8 *filter, const char *text, gsize at,
					    gsize end)
{
	for (; at + STRIDE <= end; at += STRIDE) {
		guint leads = 0;

#pragma GCC unroll 8
		for (int i = 0; i < STRIDE; i++)
			leads |= filter[hash_lead(text + at + i)];
		if (leads)
			break;
	}
	while (at < end && !filter[hash_lead(text + at)])
		at++;
	return at;
}

static GArray *find_spans(const Masker *masker, const char *text, gsize length)
{
	MaskScan scan = { .masker = masker, .text = text, .length = length };
	gsize end = length - MIN(length, LEAD_BYTES);

	for (gsize at = 0; (at = skip(masker->filter, text, at, end)) < end; at++) {
		guint8 leads = masker->filter[hash_lead(text + at)];
		gsize from, to;

		if (leads & LEAD_SECRET)
			find_secrets(&scan, at);
		if (leads & LEAD_KEY)
			mask_keys_find(&scan, at);
		if (leads & LEAD_PASSWORD && passwords_find(text, length, at, &from, &to))
			scan_hide(&scan, from, to, KEY_MASK);
	}
	return scan.spans;
}

/* Of two that begin together the longer is first; of equals, the named one. */
static int compare_spans(const void *a, const void *b)
{
	const Hidden *one = a, *other = b;

	if (one->from != other->from)
		return one->from < other->from ? -1 : 1;
	if (one->to != other->to)
		return one->to > other->to ? -1 : 1;
	return g_str_equal(one->mask, KEY_MASK) - g_str_equal(other->mask, KEY_MASK);
}

static bool replace_spans(const Masker *masker, GString *text)
{
	g_autoptr(GArray) spans = find_spans(masker, text->str, text->len);
	g_autoptr(GString) out = NULL;
	gsize done = 0;

	if (!spans)
		return false;
	out = g_string_sized_new(text->len);
	g_array_sort(spans, compare_spans);
	for (guint i = 0; i < spans->len; i++) {
		const Hidden *span = &g_array_index(spans, Hidden, i);

		/* Spans that overlap become one mask. */
		if (span->from >= done) {
			g_string_append_len(out, text->str + done, span->from - done);
			g_string_append(out, span->mask);
		}
		done = MAX(done, span->to);
	}
	g_string_append_len(out, text->str + done, text->len - done);
	g_string_append_len(g_string_truncate(text, 0), out->str, out->len);
	return true;
}

bool mask_apply(const Masker *masker, GString *text)
{
	if (!replace_spans(masker, text))
		return false;
	/* A key that clung to a secret now begins a word. */
	replace_spans(masker, text);
	return true;
}

char *mask_text(const Masker *masker, const char *text)
{
	GString *copy = text ? g_string_new(text) : NULL;

	if (!copy)
		return NULL;
	mask_apply(masker, copy);
	return g_string_free(copy, FALSE);
}

char *mask_excerpt(const Masker *masker, const char *text, gsize limit)
{
	g_autofree char *masked = mask_text(masker, text);

	return text_excerpt(masked, limit);
}

bool mask_would_hide(const Masker *masker, const char *text, gsize length)
{
	g_autoptr(GArray) spans = find_spans(masker, text, length);

	return spans;
}

bool mask_strings(const Masker *masker, json_object *value)
{
	bool changed = false;

	if (json_object_is_type(value, json_type_string)) {
		g_autoptr(GString) text = g_string_new(json_object_get_string(value));

		return mask_apply(masker, text) && json_object_set_string(value, text->str);
	}
	if (json_object_is_type(value, json_type_object)) {
		json_object_object_foreach(value, key, member) {
			(void)key;
			changed |= mask_strings(masker, member);
		}
	}
	if (!json_object_is_type(value, json_type_array))
		return changed;
	for (gsize i = 0; i < json_object_array_length(value); i++)
		changed |= mask_strings(masker, json_object_array_get_idx(value, i));
	return changed;
}

/* ---- Text that is still growing ---- */

/* Where the earliest secret begins of which the text has only a start; else the text's end. */
static gsize find_open_secret(const MaskScan *scan)
{
	gsize longest = 0;

	for (guint i = 0; i < scan->masker->secrets->len; i++) {
		const Secret *secret = &g_array_index(scan->masker->secrets, Secret, i);
		gsize most = secret->value ? MIN(secret->length - 1, scan->length) : 0;

		for (gsize n = most; n > longest; n--) {
			if (memcmp(scan->text + scan->length - n, secret->value, n) == 0)
				longest = n;
		}
	}
	return scan->length - longest;
}

/* The same for a key with a shape: any word may become one. */
static gsize find_open_word(const MaskScan *scan)
{
	gsize at = scan->length;

	while (at > 0 && is_of(scan->text[at - 1], "-_.+/="))
		at--;
	return at;
}

char *mask_unfinished(const Masker *masker, const char *text)
{
	MaskScan scan = { .masker = masker, .text = text, .length = strlen(text) };
	g_autoptr(GArray) spans = find_spans(masker, text, scan.length);
	gsize end = MIN(find_open_secret(&scan), find_open_word(&scan));
	gsize pem = mask_keys_find_open(&scan), address = passwords_find_open(text, scan.length);
	g_autofree char *settled = NULL;

	end = MIN(end, MIN(pem, address));
	if (spans)
		g_array_sort(spans, compare_spans);
	for (guint i = spans ? spans->len : 0; i-- > 0;) {
		const Hidden *span = &g_array_index(spans, Hidden, i);

		if (span->to > end)
			end = MIN(end, span->from);
	}
	settled = g_strndup(text, end);
	return mask_text(masker, settled);
}

/* ---- The masker ---- */

/* Each line of a value is masked by itself, since tools show, number and cut text by lines. */
static GStrv maskable_lines(const char *value)
{
	g_auto(GStrv) lines = g_strsplit_set(value, "\r\n", -1);
	GStrv kept = NULL;

	for (guint i = 0; lines[i]; i++) {
		if (strlen(g_strstrip(lines[i])) >= MASK_MIN_BYTES)
			strv_add(&kept, lines[i]);
	}
	return kept;
}

bool mask_can_hide(const char *value)
{
	g_auto(GStrv) lines = maskable_lines(value);

	return lines;
}

/* Programs also print a value as part of an address, or of a quoted string. */
static void add_forms(GStrv *forms, const char *line)
{
	g_autofree char *in_address = g_uri_escape_string(line, NULL, FALSE);
	g_autoptr(GString) quoted = g_string_new(line);

	g_string_replace(quoted, "\\", "\\\\", 0);
	g_string_replace(quoted, "\"", "\\\"", 0);
	strv_foreach(form, STRINGS(line, in_address, quoted->str))
		strv_add(forms, *form);
	g_string_replace(quoted, "/", "\\/", 0);
	strv_add(forms, quoted->str);
}

/* Takes the strings of `secret`. */
static void keep_secret(Masker *masker, Secret secret)
{
	g_array_append_val(masker->secrets, secret);
	masker->filter[secret.lead] |= LEAD_SECRET;
}

static void add_secret(void *name, void *value, void *masker)
{
	g_autofree char *mask = g_strconcat(MASK_PREFIX, name, "]", NULL);
	g_auto(GStrv) lines = maskable_lines(value);
	g_auto(GStrv) forms = NULL;

	strv_foreach(line, lines)
		add_forms(&forms, *line);
	strv_foreach(form, forms)
		keep_secret(masker, (Secret){ g_strdup(*form), g_strdup(mask),
					      digest_value(mask, *form, strlen(*form)),
					      strlen(*form), hash_lead(*form) });
}

static void secret_clear(void *secret)
{
	g_free(((Secret *)secret)->value);
	g_free(((Secret *)secret)->mask);
	g_free(((Secret *)secret)->digest);
}

static Masker *allocate(void)
{
	Masker *masker = g_atomic_rc_box_new0(Masker);

	masker->secrets = g_array_new(FALSE, FALSE, sizeof(Secret));
	g_array_set_clear_func(masker->secrets, secret_clear);
	for (guint i = 0; mask_keys_clue(i); i++)
		masker->filter[hash_lead(mask_keys_clue(i))] |= LEAD_KEY;
	for (guint i = 0; passwords_clue(i); i++)
		masker->filter[hash_lead(passwords_clue(i))] |= LEAD_PASSWORD;
	return masker;
}

/* A fingerprint is "MASK DIGEST LENGTH LEAD". */
static Masker *seal(Masker *masker)
{
	guint count = masker->secrets->len;

	if (count == 0)
		return masker;
	masker->fingerprints = g_new0(char *, count + 1);
	for (guint i = 0; i < count; i++) {
		const Secret *secret = &g_array_index(masker->secrets, Secret, i);

		masker->fingerprints[i] = g_strdup_printf(
			"%s %s %zu %u", secret->mask, secret->digest, secret->length, secret->lead);
	}
	qsort(masker->fingerprints, count, sizeof(char *), text_compare);
	return masker;
}

Masker *mask_new(GHashTable *secrets)
{
	Masker *masker = allocate();

	if (secrets)
		g_hash_table_foreach(secrets, add_secret, masker);
	return seal(masker);
}

Strings mask_fingerprints(const Masker *masker)
{
	return (Strings)masker->fingerprints;
}

static void add_fingerprint(Masker *masker, const char *fingerprint)
{
	g_auto(GStrv) parts = g_strsplit(fingerprint, " ", -1);
	guint64 length, lead;

	if (g_strv_length(parts) == 4 &&
	    g_ascii_string_to_unsigned(parts[2], 10, MASK_MIN_BYTES, G_MAXINT, &length, NULL) &&
	    g_ascii_string_to_unsigned(parts[3], 10, 0, (1 << FILTER_BITS) - 1, &lead, NULL))
		keep_secret(masker,
			    (Secret){ NULL, g_strdup(parts[0]), g_strdup(parts[1]), length, lead });
}

static Masker *copy_masker(const Masker *masker)
{
	Masker *copy = allocate();

	for (guint i = 0; i < masker->secrets->len; i++) {
		const Secret *secret = &g_array_index(masker->secrets, Secret, i);

		keep_secret(copy,
			    (Secret){ g_strdup(secret->value), g_strdup(secret->mask),
				      g_strdup(secret->digest), secret->length, secret->lead });
	}
	return copy;
}

Masker *mask_extend(Masker *masker, Strings fingerprints)
{
	Masker *wider = NULL;

	strv_foreach(fingerprint, fingerprints) {
		if (masker->fingerprints &&
		    bsearch(fingerprint, masker->fingerprints, masker->secrets->len, sizeof(char *),
			    text_compare))
			continue;
		wider = wider ? wider : copy_masker(masker);
		add_fingerprint(wider, *fingerprint);
	}
	return wider ? seal(wider) : mask_ref(masker);
}

Masker *mask_ref(Masker *masker)
{
	return g_atomic_rc_box_acquire(masker);
}

static void masker_clear(void *masker)
{
	g_array_unref(((Masker *)masker)->secrets);
	g_strfreev(((Masker *)masker)->fingerprints);
}

void mask_unref(Masker *masker)
{
	g_atomic_rc_box_release_full(masker, masker_clear);
}
