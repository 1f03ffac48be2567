#include "base/mask.h"

#include <pcre2.h>

#include "base/text.h"

/* Each alternative is one shape of key that its issuer made recognisable. */
static const char key_shapes[] =
	"\\b(?:sk-(?=[\\w-]*[0-9])(?=[\\w-]*[A-Za-z0-9]{20})[\\w-]{20,}" /* OpenAI, Anthropic */
	"|[sr]k_live_[A-Za-z0-9]{16,}"					 /* Stripe */
	"|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\\w{40,}"		 /* GitHub */
	"|glpat-[\\w-]{20,}"						 /* GitLab */
	"|xox[abeprs]-[A-Za-z0-9-]{10,}"				 /* Slack */
	"|A[KS]IA[A-Z0-9]{16}\\b"					 /* AWS */
	"|AIza[\\w-]{35}"						 /* Google */
	"|hf_[A-Za-z0-9]{30,}"						 /* Hugging Face */
	"|npm_[A-Za-z0-9]{36}|pypi-AgE[\\w-]{50,}"			 /* package registries */
	"|eyJ[\\w-]{10,}\\.eyJ[\\w-]{10,}\\.[\\w-]{10,})"		 /* JSON Web Token */
	"|-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\\s|\\\\n)+"	 /* PEM, in any quoting */
	"\\K(?=[^-]{0,40}?[A-Za-z0-9+/]{20}|Proc-Type)(?:[^-]++|-(?!----))++";

typedef struct {
	char *value;
	char *mask;
} Secret;

struct Masker {
	GArray *secrets; /* longest first, so that a value within another leaves no rest */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_match_data, pcre2_match_data_free)

static void *compile_shapes(void *unused)
{
	PCRE2_SIZE offset;
	int status;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)key_shapes, PCRE2_ZERO_TERMINATED, 0, &status,
					 &offset, NULL);

	g_assert(code);
	pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
	return code;
}

/* Finds the next key shape at or after `from`; `span` gets its start and end. */
static bool find_shape(const char *text, gsize length, gsize from, gsize span[2])
{
	static GOnce once = G_ONCE_INIT;
	g_autoptr(pcre2_match_data) match = pcre2_match_data_create(1, NULL);

	if (pcre2_match(g_once(&once, compile_shapes, NULL), (PCRE2_SPTR)text, length, from, 0,
			match, NULL) < 0)
		return false;
	memcpy(span, pcre2_get_ovector_pointer(match), 2 * sizeof *span);
	return true;
}

static bool find_value(const char *value, const char *text, gsize length, gsize from, gsize span[2])
{
	const char *found = memmem(text + from, length - from, value, strlen(value));

	span[0] = found ? found - text : 0;
	span[1] = span[0] + strlen(value);
	return found;
}

/* Finds `secret`, or a key shape when that is NULL. */
static bool find(const Secret *secret, const char *text, gsize length, gsize from, gsize span[2])
{
	return secret ? find_value(secret->value, text, length, from, span)
		      : find_shape(text, length, from, span);
}

/* Appends `mask` for each line of the hidden text, and the line ends as they are. */
static void append_masks(GString *out, const char *hidden, gsize length, const char *mask)
{
	bool within = false;

	for (gsize i = 0; i < length; i++) {
		bool line_end = hidden[i] == '\n' || hidden[i] == '\r';

		if (line_end)
			g_string_append_c(out, hidden[i]);
		else if (!within)
			g_string_append(out, mask);
		within = !line_end;
	}
}

static bool replace_all(const Secret *secret, GString *text)
{
	g_autoptr(GString) out = NULL;
	gsize span[2], from = 0;

	for (; find(secret, text->str, text->len, from, span); from = span[1]) {
		if (!out)
			out = g_string_sized_new(text->len);
		g_string_append_len(out, text->str + from, span[0] - from);
		append_masks(out, text->str + span[0], span[1] - span[0],
			     secret ? secret->mask : MASK_PREFIX "key]");
	}
	if (!out)
		return false;
	g_string_append_len(out, text->str + from, text->len - from);
	g_string_append_len(g_string_truncate(text, 0), out->str, out->len);
	return true;
}

bool mask_apply(const Masker *masker, GString *text)
{
	bool changed = false;

	for (guint i = 0; i < masker->secrets->len; i++)
		changed |= replace_all(&g_array_index(masker->secrets, Secret, i), text);
	return replace_all(NULL, text) || changed;
}

char *mask_text(const Masker *masker, const char *text)
{
	GString *copy = text ? g_string_new(text) : NULL;

	if (!copy)
		return NULL;
	mask_apply(masker, copy);
	return g_string_free(copy, FALSE);
}

bool mask_would_hide(const Masker *masker, const char *text, gsize length)
{
	gsize span[2];

	if (length == 0)
		return false;
	for (guint i = 0; i < masker->secrets->len; i++) {
		if (find(&g_array_index(masker->secrets, Secret, i), text, length, 0, span))
			return true;
	}
	return find(NULL, text, length, 0, span);
}

/* Each line of a value is masked by itself, since tools show, number and cut text by lines. */
static void add_secret(void *name, void *value, void *secrets)
{
	g_auto(GStrv) lines = g_strsplit_set(value, "\r\n", -1);

	strv_foreach(line, lines) {
		Secret secret;

		if (strlen(*line) < MASK_MIN_BYTES)
			continue;
		secret.value = g_strdup(*line);
		secret.mask = g_strconcat(MASK_PREFIX, name, "]", NULL);
		g_array_append_val(secrets, secret);
	}
}

static int longer_first(const void *a, const void *b)
{
	return (int)strlen(((const Secret *)b)->value) - (int)strlen(((const Secret *)a)->value);
}

static void secret_clear(void *secret)
{
	g_free(((Secret *)secret)->value);
	g_free(((Secret *)secret)->mask);
}

Masker *mask_new(GHashTable *secrets)
{
	Masker *masker = g_atomic_rc_box_new0(Masker);

	masker->secrets = g_array_new(FALSE, FALSE, sizeof(Secret));
	g_array_set_clear_func(masker->secrets, secret_clear);
	if (secrets)
		g_hash_table_foreach(secrets, add_secret, masker->secrets);
	g_array_sort(masker->secrets, longer_first);
	return masker;
}

Masker *mask_ref(Masker *masker)
{
	return g_atomic_rc_box_acquire(masker);
}

static void masker_clear(void *masker)
{
	g_array_unref(((Masker *)masker)->secrets);
}

void mask_unref(Masker *masker)
{
	g_atomic_rc_box_release_full(masker, masker_clear);
}
