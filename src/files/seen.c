#include "files/seen.h"

#include "json/record.h"

/* A stretch of one file that was shown. Those of a file neither touch nor differ in `hash`. */
typedef struct {
	char *path; /* escaped, since it need not be UTF-8 */
	char *hash;
	int from, to;
	bool whole;
	bool unread;   /* it is in a result that the model has not been sent yet */
	char *printed; /* its record, until it changes: all are stored twice a round */
} Sight;

struct Seen {
	GPtrArray *sights;
};

/* clang-format off */
static const Record sight_record = RECORD(Sight,
	FIELD(Sight, path, STRING, .required = true),
	FIELD(Sight, hash, STRING, .required = true),
	FIELD(Sight, from, INT),
	FIELD(Sight, to, INT),
	FIELD(Sight, whole, BOOL),
	FIELD(Sight, unread, BOOL));

static const Record seen_record = RECORD(Seen,
	FIELD(Seen, sights, LIST, .record = &sight_record));
/* clang-format on */

Seen *seen_new(const char *text)
{
	g_autoptr(Seen) seen = g_new0(Seen, 1);

	/* To have seen nothing is always safe. */
	if (!record_parse(&seen_record, text ? text : "{}", seen, NULL))
		return seen_new(NULL);
	return g_steal_pointer(&seen);
}

char *seen_print(const Seen *seen)
{
	GString *text = g_string_new("{\"sights\":[");

	for (guint i = 0; i < seen->sights->len; i++) {
		Sight *sight = seen->sights->pdata[i];

		if (!sight->printed)
			sight->printed = record_print(&sight_record, sight);
		g_string_append(i ? g_string_append_c(text, ',') : text, sight->printed);
	}
	return g_string_free(g_string_append(text, "]}"), FALSE);
}

void seen_free(Seen *seen)
{
	if (!seen)
		return;
	for (guint i = 0; seen->sights && i < seen->sights->len; i++)
		g_free(((Sight *)seen->sights->pdata[i])->printed);
	record_clear(&seen_record, seen);
	g_free(seen);
}

static void drop(Seen *seen, guint index)
{
	g_autofree Sight *sight = g_ptr_array_steal_index(seen->sights, index);

	g_free(sight->printed);
	record_clear(&sight_record, sight);
}

static Sight *add(Seen *seen, const char *path, GBytes *content, gsize from, gsize to, gsize length)
{
	Sight *sight = g_new(Sight, 1);

	*sight = (Sight){ g_strescape(path, NULL),
			  g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, content), from, to,
			  .unread = true };
	for (guint i = seen->sights->len; i-- > 0;) {
		const Sight *earlier = seen->sights->pdata[i];

		if (!g_str_equal(earlier->path, sight->path))
			continue;
		if (g_str_equal(earlier->hash, sight->hash)) {
			if (!earlier->whole &&
			    (earlier->to < sight->from || earlier->from > sight->to))
				continue;
			sight->from = MIN(sight->from, earlier->from);
			sight->to = MAX(sight->to, earlier->to);
			sight->whole |= earlier->whole;
			sight->unread &= !earlier->whole || earlier->unread;
		}
		drop(seen, i);
	}
	sight->whole |= sight->from == 0 && (gsize)sight->to >= length;
	g_ptr_array_add(seen->sights, sight);
	return sight;
}

void seen_add(Seen *seen, const char *path, GBytes *content, gsize from, gsize to, gsize length)
{
	add(seen, path, content, from, to, length);
}

void seen_deliver(Seen *seen)
{
	for (guint i = 0; i < seen->sights->len; i++) {
		Sight *sight = seen->sights->pdata[i];

		if (sight->unread)
			g_clear_pointer(&sight->printed, g_free);
		sight->unread = false;
	}
}

void seen_change(Seen *seen, const char *path, GBytes *content, SeenState known)
{
	if (known != SEEN_STALE)
		add(seen, path, content, 0, 0, known == SEEN_ALL ? 0 : G_MAXSIZE)->unread = false;
}

SeenState seen_state(const Seen *seen, const char *path, GBytes *content)
{
	g_autofree char *escaped = g_strescape(path, NULL);

	for (guint i = seen->sights->len; i-- > 0;) {
		const Sight *sight = seen->sights->pdata[i];
		g_autofree char *hash = NULL;

		if (!g_str_equal(sight->path, escaped))
			continue;
		hash = content ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, content) : NULL;
		if (g_strcmp0(hash, sight->hash) != 0)
			return SEEN_STALE;
		return sight->whole && !sight->unread ? SEEN_ALL : SEEN_PART;
	}
	return SEEN_NOTHING;
}

void seen_forget(Seen *seen, const char *path)
{
	g_autofree char *escaped = g_strescape(path, NULL);

	for (guint i = seen->sights->len; i-- > 0;) {
		if (g_str_equal(((Sight *)seen->sights->pdata[i])->path, escaped))
			drop(seen, i);
	}
}
