#include "base/mask_keys.h"

#define PEM_LABEL "PRIVATE KEY"
#define PEM_DASHES "-----"
#define PEM_LINE_BYTES 40 /* the least that passes for a full line of a key */
#define PEM_GAP_BYTES 200 /* the most between two lines: quotes, numbers, paths or headers */

typedef enum {
	SHAPE_PLAIN,
	SHAPE_EXACT,  /* no longer than it must be */
	SHAPE_RANDOM, /* the prefix is common, so the rest must not read like words */
	SHAPE_TOKEN,  /* three parts, of which the second is JSON as well */
} ShapeKind;

/* Keys that their issuers made recognisable: a prefix, then letters, digits and `more`. */
static const struct {
	const char *prefix, *more;
	guint least;
	ShapeKind kind;
} shapes[] = {
	{ "sk-", "-_", 20, SHAPE_RANDOM }, /* OpenAI, Anthropic */
	{ "sk_live_", "", 16 },		   /* Stripe */
	{ "rk_live_", "", 16 },
	{ "ghp_", "", 30 }, /* GitHub */
	{ "gho_", "", 30 },
	{ "ghu_", "", 30 },
	{ "ghs_", "", 30 },
	{ "ghr_", "", 30 },
	{ "github_pat_", "_", 40 },
	{ "glpat-", "-_", 20 }, /* GitLab */
	{ "xoxb-", "-", 20 },	/* Slack */
	{ "xoxp-", "-", 20 },
	{ "xoxa-", "-", 20 },
	{ "xoxe-", "-", 20 },
	{ "xoxr-", "-", 20 },
	{ "xoxs-", "-", 20 },
	{ "AKIA", "", 16, SHAPE_EXACT }, /* AWS */
	{ "ASIA", "", 16, SHAPE_EXACT },
	{ "AIza", "-_", 35 }, /* Google */
	{ "hf_", "", 30 },    /* Hugging Face */
	{ "gsk_", "", 40 },   /* Groq */
	{ "npm_", "", 36 },
	{ "pypi-AgE", "-_", 50 },
	{ "AGE-SECRET-KEY-1", "", 50 },
	{ "eyJ", "-_.", 30, SHAPE_TOKEN }, /* JSON Web Token */
	{ "gsl_", "", 48 },		   /* our own tokens */
};

G_STATIC_ASSERT(G_N_ELEMENTS(shapes) == KEY_SHAPES);

static bool has_before(const MaskScan *scan, gsize at, const char *word)
{
	return at >= strlen(word) && scan_has_at(scan, at - strlen(word), word);
}

static gsize run_end(const MaskScan *scan, gsize at, const char *more)
{
	while (at < scan->length && is_of(scan->text[at], more))
		at++;
	return at;
}

/* ---- Key shapes ---- */

/* A word also begins after "\n" in a quoted string, "%20" in an address, and a colour code. */
static bool begins_word(const MaskScan *scan, gsize at)
{
	const char *text = scan->text + at;

	return at == 0 || !g_ascii_isalnum(text[-1]) || (at >= 2 && text[-2] == '\\') ||
	       (at >= 3 && text[-3] == '%') ||
	       (at >= 3 && text[-1] == 'm' && (g_ascii_isdigit(text[-2]) || text[-2] == '[') &&
		memchr(text - MIN(at, 16), '\033', MIN(at, 16)));
}

static bool looks_random(const char *text, gsize length)
{
	bool upper = false, digit = false;

	for (gsize i = 0, run = 0; i < length; i++) {
		run = g_ascii_isalnum(text[i]) ? run + 1 : 0;
		upper |= g_ascii_isupper(text[i]);
		digit |= g_ascii_isdigit(text[i]);
		if (run >= 32 || (digit && run >= 20))
			return true;
	}
	return upper && digit && length >= 32;
}

static void find_shapes(MaskScan *scan, gsize at)
{
	for (guint i = 0; i < G_N_ELEMENTS(shapes); i++) {
		gsize from, to;

		if (shapes[i].prefix[0] != scan->text[at] || at < scan->examined[i] ||
		    !scan_has_at(scan, at, shapes[i].prefix) || !begins_word(scan, at))
			continue;
		from = at + strlen(shapes[i].prefix);
		to = scan->examined[i] = run_end(scan, from, shapes[i].more);
		while (scan->text[to - 1] == '.')
			to--;
		if (to - from < shapes[i].least ||
		    (shapes[i].kind == SHAPE_EXACT && to - from > shapes[i].least) ||
		    (shapes[i].kind == SHAPE_RANDOM &&
		     !looks_random(scan->text + from, to - from)) ||
		    (shapes[i].kind == SHAPE_TOKEN &&
		     !memmem(scan->text + from, to - from, ".eyJ", 4)))
			continue;
		scan_hide(scan, at, to, KEY_MASK);
	}
}

/* ---- Private keys, in any quoting, and with anything before their lines ---- */

/* Where the key that ends at `at` begins, since its first line may have been cut off. */
static gsize find_pem_start(const MaskScan *scan, gsize at)
{
	gsize start = at, run = 0;

	for (; at > scan->pem_examined && start - at < PEM_GAP_BYTES + PEM_LINE_BYTES; at--) {
		if (has_before(scan, at, PEM_DASHES))
			break;
		run = is_of(scan->text[at - 1], "+/=") ? run + 1 : 0;
		if (run >= PEM_LINE_BYTES)
			start = at - 1;
	}
	return start;
}

/* The letter of an escaped line end, or the sign of a line in a diff. */
static bool has_foreign_lead(const MaskScan *scan, gsize from, gsize to)
{
	bool begins_line = from == 0 || scan->text[from - 1] == '\n';

	if (from == to)
		return false;
	return begins_line ? scan->text[from] == '+' && (to - from) % 4 != 0
			   : scan->text[from - 1] == '\\';
}

/* Hides the full lines of Base64, and the short one between them and the closing dashes. */
static void hide_pem_body(MaskScan *scan, gsize at)
{
	gsize first = at, last = at;
	Hidden rest = { 0 };

	while (at < scan->length && at - last < PEM_GAP_BYTES &&
	       !scan_has_at(scan, at, PEM_DASHES)) {
		gsize from = at, to = run_end(scan, at, "+/=");

		at += has_foreign_lead(scan, at, to);
		if (to - at >= PEM_LINE_BYTES) {
			scan_hide(scan, at, to, KEY_MASK);
			last = to;
			rest = (Hidden){ 0 };
		} else if (last > first && (to - at) % 4 == 0 && to - at > rest.to - rest.from) {
			rest = (Hidden){ at, to };
		}
		at = MAX(to, from + 1);
	}
	if (rest.to && scan_has_at(scan, at, PEM_DASHES))
		scan_hide(scan, rest.from, rest.to, KEY_MASK);
	scan->pem_examined = at;
}

static void find_pem(MaskScan *scan, gsize at)
{
	gsize from = at, to = at + strlen(PEM_LABEL);

	if (!scan_has_at(scan, at, PEM_LABEL))
		return;
	while (from > 0 && at - from < 32 && is_of(scan->text[from - 1], " "))
		from--;
	to += scan_has_at(scan, to, " BLOCK") ? strlen(" BLOCK") : 0;
	if (!has_before(scan, from, PEM_DASHES) || !scan_has_at(scan, to, PEM_DASHES))
		return;
	if (scan_has_at(scan, from, "BEGIN "))
		hide_pem_body(scan, to + strlen(PEM_DASHES));
	else if (scan_has_at(scan, from, "END "))
		hide_pem_body(scan, find_pem_start(scan, from - strlen(PEM_DASHES)));
}

/* The lines of a private key are known for what they are only by its last one. */
gsize mask_keys_find_open(const MaskScan *scan)
{
	const char *tail = scan->text + scan->length - MIN(scan->length, 2 * PEM_LINE_BYTES);
	gsize start = find_pem_start(scan, scan->length);

	for (; (tail = strstr(tail, PEM_DASHES)); tail++) {
		gsize dashes = tail - scan->text, body = find_pem_start(scan, dashes);

		if (body < dashes)
			start = MIN(start, body);
	}
	return start;
}

void mask_keys_find(MaskScan *scan, gsize at)
{
	find_shapes(scan, at);
	find_pem(scan, at);
}

const char *mask_keys_clue(guint index)
{
	if (index < G_N_ELEMENTS(shapes))
		return shapes[index].prefix;
	return index == G_N_ELEMENTS(shapes) ? PEM_LABEL : NULL;
}
