#include "jobs/record/outbox.h"

#define KEPT_NOTICES 2000

/* Telegram takes 4096 UTF-16 units, and no character has more of those than it has bytes. */
#define PART_BYTES 4096

bool outbox_is_wanted(const Config *config)
{
	return config->telegram.token_secret && config->telegram.chat_id && !config->local_only;
}

bool outbox_post(Store *store, const char *job, gint64 mail, const char *text, GError **error)
{
	for (gsize left = strlen(text); left > 0;) {
		gsize size = text_fit(text, left, PART_BYTES);
		g_autofree char *part = g_strndup(text, size);

		if (!text_is_blank(part) &&
		    !store_run(store, error,
			       "INSERT INTO notices (job, mail, text) VALUES (?, nullif(?, 0), ?)",
			       "sts", job, mail, part))
			return false;
		text += size;
		left -= size;
	}
	return store_run(store, error, "DELETE FROM notices WHERE id <= last_insert_rowid() - ?",
			 "i", KEPT_NOTICES);
}
