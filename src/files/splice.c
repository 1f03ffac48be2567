#include "files/splice.h"

#include "base/error.h"

/* How many changed lines in a row may come before the next unchanged one is no longer sought. */
#define REACH 32

/* The part of a line from its first mask to its last. */
typedef struct {
	Span shown, real;
} Hidden;

struct Splicer {
	const Document *document;
	const Masker *masker;
	GArray *hidden;
	guint next_hidden;
	const char *text, *plain, *bytes; /* one place, in the document's three forms */
	GString *out;
	GString *expected; /* the view after the changes; NULL for a document without masks */
	GError *error;
};

/* The first complete mask in `text`, or NULLs. */
static Span find_mask(Span text)
{
	for (const char *at; (at = span_find(text, span_of(MASK_PREFIX)));) {
		text.start = at + strlen(MASK_PREFIX);
		while (text.start < text.end && !strchr("[]\n\"", *text.start))
			text.start++;
		if (text.start < text.end && *text.start == ']')
			return (Span){ at, text.start + 1 };
	}
	return (Span){ 0 };
}

bool splice_check_masks(Span text, Span known, GError **error)
{
	for (Span mask; (mask = find_mask(text)).start; text.start = mask.end) {
		if (!span_find(known, mask))
			return error_set(error, ERR_DENIED,
					 "'%.*s' only stands for a secret and cannot be written; "
					 "leave it where it is, and change one such line at a time",
					 (int)MIN(span_length(mask), 80), mask.start);
	}
	return true;
}

static Hidden compare_line(Span shown, Span real)
{
	Span first = find_mask(shown), last = first;

	if (!first.start)
		return (Hidden){ shown, real };
	for (Span next; (next = find_mask((Span){ last.end, shown.end })).start;)
		last = next;
	return (Hidden){ { first.start, last.end },
			 { real.start + (first.start - shown.start),
			   real.end - (shown.end - last.end) } };
}

static GArray *find_hidden(const Document *document)
{
	GArray *found = g_array_new(TRUE, TRUE, sizeof(Hidden));
	Span text = document->text, plain = document->plain;

	while (document->masked && text.start < text.end) {
		Span shown = span_take_line(&text), real = span_take_line(&plain);

		if (!span_equal(shown, real)) {
			Hidden hidden = compare_line(shown, real);

			g_array_append_val(found, hidden);
		}
	}
	return found;
}

Splicer *splice_new(const Document *document, const Masker *masker)
{
	Splicer *splicer = g_new(Splicer, 1);

	*splicer = (Splicer){
		.document = document,
		.masker = masker,
		.hidden = find_hidden(document),
		.text = document->text.start,
		.plain = document->plain.start,
		.bytes = document->bytes.start,
		.out = g_string_sized_new(span_length(document->bytes) + 1024),
		.expected = document->masked ? g_string_new(NULL) : NULL,
	};
	g_string_append_len(splicer->out, splicer->bytes - document->mark, document->mark);
	return splicer;
}

void splice_free(Splicer *splicer)
{
	g_array_unref(splicer->hidden);
	if (splicer->out)
		g_string_free(splicer->out, TRUE);
	if (splicer->expected)
		g_string_free(splicer->expected, TRUE);
	g_clear_error(&splicer->error);
	g_free(splicer);
}

/* The one that comes `skip` after the next, if it begins before `end`. */
static const Hidden *hidden_before(const Splicer *splicer, guint skip, const char *end)
{
	const Hidden *hidden = &g_array_index(splicer->hidden, Hidden, splicer->next_hidden + skip);

	return hidden->shown.start && hidden->shown.start < end ? hidden : NULL;
}

/* Moves on to `to` in the view, and returns the bytes passed. */
static Span advance(Splicer *splicer, const char *to)
{
	const char *from = splicer->bytes, *plain = splicer->plain;

	for (const Hidden *hidden; (hidden = hidden_before(splicer, 0, to));
	     splicer->next_hidden++) {
		if (hidden->shown.end > to && !splicer->error)
			error_set(&splicer->error, ERR_DENIED,
				  "the change cuts through a masked secret; take all of it into "
				  "'old', or none");
		splicer->text = hidden->shown.end;
		splicer->plain = hidden->real.end;
	}
	if (splicer->error)
		return (Span){ from, from };
	splicer->plain += to - splicer->text;
	splicer->text = to;
	if (!splicer->document->decoded)
		splicer->bytes += splicer->plain - plain;
	for (; splicer->document->decoded && plain < splicer->plain;
	     plain = g_utf8_next_char(plain))
		document_take(splicer->document, &splicer->bytes);
	return (Span){ from, splicer->bytes };
}

static void keep(Splicer *splicer, const char *to)
{
	if (splicer->expected && !splicer->error)
		span_append(splicer->expected, (Span){ splicer->text, to });
	span_append(splicer->out, advance(splicer, to));
}

static void insert(Splicer *splicer, Span text)
{
	const Document *document = splicer->document;

	if (splicer->error || !splice_check_masks(text, document->plain, &splicer->error))
		return;
	if (splicer->expected)
		span_append(splicer->expected, text);
	if (!document->decoded) {
		span_append(splicer->out, text);
		return;
	}
	for (const char *at = text.start; at < text.end && !splicer->error;
	     at = g_utf8_next_char(at)) {
		for (const char *end = document->line_end; *at == '\n' && *end; end++)
			encoding_put(document->encoding, *end, splicer->out);
		if (*at != '\n' &&
		    !encoding_put(document->encoding, g_utf8_get_char(at), splicer->out))
			error_set(&splicer->error, ERR_INVALID,
				  "the file is %s, which has no '%.*s'; use another character",
				  encoding_name(document->encoding),
				  (int)(g_utf8_next_char(at) - at), at);
	}
}

static bool is_continuation(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Replaces what comes up to `end`, less what both have in common at either end. */
static void change_characters(Splicer *splicer, const char *end, Span new)
{
	Span old = { splicer->text, end };
	gsize most = MIN(span_length(old), span_length(new)), head = 0, tail = 0;

	if (splicer->error)
		return;
	/* Two masks may look alike and hide different values. */
	if (hidden_before(splicer, 0, end))
		most = 0;
	while (head < most && old.start[head] == new.start[head])
		head++;
	while (head > 0 && head < span_length(old) && is_continuation(old.start[head]))
		head--;
	while (head + tail < most && *(old.end - tail - 1) == *(new.end - tail - 1))
		tail++;
	while (tail > 0 && is_continuation(*(old.end - tail)))
		tail--;
	keep(splicer, old.start + head);
	advance(splicer, old.end - tail);
	insert(splicer, (Span){ new.start + head, new.end - tail });
	keep(splicer, end);
}

/* Where changed lines hide just one thing, a mask like it in the new text must mean that. */
static void change_lines(Splicer *splicer, const char *end, Span new)
{
	const Hidden *hidden = hidden_before(splicer, 0, end);
	const char *again = hidden && hidden->shown.end <= end && !hidden_before(splicer, 1, end)
				    ? span_find(new, hidden->shown)
				    : NULL;

	if (again) {
		change_characters(splicer, hidden->shown.start, (Span){ new.start, again });
		keep(splicer, hidden->shown.end);
		new.start = again + span_length(hidden->shown);
	}
	change_characters(splicer, end, new);
}

/* Takes lines off both texts until they begin with the same line; if none is near, takes some. */
static bool find_common_line(Span *old, Span *new)
{
	Span olds[REACH], news[REACH];

	for (int far = 0; far < REACH; far++) {
		olds[far] = span_take_line(old);
		news[far] = span_take_line(new);
		for (int i = 0; i <= 2 * far; i++) {
			Span a = olds[i % 2 ? i / 2 : far], b = news[i % 2 ? far : i / 2];

			if (span_length(a) > 0 && span_equal(a, b)) {
				old->start = a.start;
				new->start = b.start;
				return true;
			}
		}
	}
	return false;
}

/* Takes the lines off both texts that they end with alike. */
static void drop_common_tail(Span *old, Span *new)
{
	while (old->start < old->end && new->start < new->end) {
		Span a = span_line_at(*old, old->end - 1), b = span_line_at(*new, new->end - 1);

		if (!span_equal(a, b))
			break;
		old->end = a.start;
		new->end = b.start;
	}
}

void splice_replace(Splicer *splicer, Span old, Span new)
{
	const char *pending = new.start;

	keep(splicer, old.start);
	drop_common_tail(&old, &new);
	while (old.start < old.end && new.start < new.end && !splicer->error) {
		if (!find_common_line(&old, &new))
			continue;
		change_lines(splicer, old.start, (Span){ pending, new.start });
		keep(splicer, span_take_line(&old).end);
		pending = span_take_line(&new).end;
	}
	change_lines(splicer, old.end, (Span){ pending, new.end });
}

/* A key is known by what stands around it, so a change beside one may take its mask away. */
static bool hides_the_same(Splicer *splicer, GBytes *bytes)
{
	g_auto(Document) after = { 0 };

	document_open(&after, bytes);
	document_mask(&after, splicer->masker);
	mask_apply(splicer->masker, splicer->expected);
	return span_equal(after.text, span_of_string(splicer->expected));
}

GBytes *splice_finish(Splicer *splicer, GError **error)
{
	g_autoptr(GBytes) bytes = NULL;

	keep(splicer, splicer->document->text.end);
	if (splicer->error) {
		g_propagate_error(error, g_steal_pointer(&splicer->error));
		return NULL;
	}
	bytes = g_string_free_to_bytes(g_steal_pointer(&splicer->out));
	if (splicer->expected && !hides_the_same(splicer, bytes)) {
		error_set(error, ERR_DENIED,
			  "the change would unmask a secret; leave the text next to the mask as it "
			  "is");
		return NULL;
	}
	return g_steal_pointer(&bytes);
}
