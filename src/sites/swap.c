#include "sites/swap.h"

#include <unistd.h>

#include "base/error.h"

typedef enum {
	FATE_UNKNOWN,
	FATE_UNMADE,
	FATE_MADE,
} Fate;

/* What is known of the request. */
typedef struct {
	bool is_sent;
	gint64 newest; /* for a new item: see content_find_newest() */
} Attempt;

static Attempt read_note(const char *note)
{
	g_autofree char *text = NULL;

	if (!note || !g_file_get_contents(note, &text, NULL, NULL))
		return (Attempt){ 0 };
	return (Attempt){ true, g_ascii_strtoll(text, NULL, 10) };
}

static bool prepare(const Swap *swap, Attempt *attempt, GError **error)
{
	GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
	g_autofree char *text = NULL;

	if (site_place_is_new(&swap->place) &&
	    !content_find_newest(&swap->place, &attempt->newest, error))
		return false;
	attempt->is_sent = true;
	text = g_strdup_printf("%" G_GINT64_FORMAT, attempt->newest);
	return !swap->note || g_file_set_contents_full(swap->note, text, -1, flags, 0600, error);
}

/* Sets `error` where the fate is unknown. */
static Fate look(Swap *swap, const Attempt *attempt, GError **error)
{
	g_autoptr(SiteItem) now = NULL;

	if (site_place_is_new(&swap->place)) {
		if (attempt->is_sent &&
		    !content_find_made(&swap->place, swap->to, attempt->newest, &now, error))
			return FATE_UNKNOWN;
	} else if (!content_fetch(&swap->place, &now, error)) {
		return FATE_UNKNOWN;
	}
	if (item_equal(now, swap->from))
		return FATE_UNMADE;
	if (attempt->is_sent ? item_is_alike(swap->to, now) : item_equal(swap->to, now)) {
		swap->stored = g_steal_pointer(&now);
		return FATE_MADE;
	}
	error_set(error, ERR_CONFLICT, "'%s' was changed meanwhile; read it again",
		  swap->place.address);
	return FATE_UNKNOWN;
}

/* A plugin may fail or redirect after WordPress has saved the item. */
static bool recover(Swap *swap, const Attempt *attempt, const GError *cause, GError **error)
{
	Fate fate = look(swap, attempt, NULL);
	bool is_open = fate == FATE_UNKNOWN || error_is(cause, ERR_UNAVAILABLE);

	if (fate == FATE_MADE) {
		swap->warning = g_strconcat("it was saved, although ", cause->message, NULL);
		return true;
	}
	if (fate == FATE_UNMADE && swap->note)
		unlink(swap->note);
	return error_set(error, cause->code, "%s%s", cause->message,
			 is_open ? " (it may have been saved all the same; look first)" : "");
}

static bool send_once(Swap *swap, GError **error)
{
	Attempt attempt = read_note(swap->note);
	g_autoptr(GError) cause = NULL;
	/* WordPress has no conditional write, so the item is looked at just before. */
	Fate fate = look(swap, &attempt, error);

	if (fate != FATE_UNMADE)
		return fate == FATE_MADE;
	return prepare(swap, &attempt, error) &&
	       (content_write(&swap->place, swap->from, swap->to, &swap->stored, &cause) ||
		recover(swap, &attempt, cause, error));
}

bool swap_make(Swap *swap, GError **error)
{
	char *difference;

	if (!send_once(swap, error))
		return false;
	difference =
		swap->to && swap->stored ? item_describe_difference(swap->to, swap->stored) : NULL;
	if (difference)
		text_take(&swap->warning, difference);
	return true;
}

void swap_clear(Swap *swap)
{
	site_place_clear(&swap->place);
	g_clear_pointer(&swap->from, item_free);
	g_clear_pointer(&swap->to, item_free);
	g_clear_pointer(&swap->stored, item_free);
	g_free(swap->warning);
}
