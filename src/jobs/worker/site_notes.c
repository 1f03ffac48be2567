#include "jobs/worker/site_notes.h"

#include "jobs/record/journal.h"
#include "sites/item.h"

static void note_release(Job *job, const Change *change)
{
	g_autoptr(GBytes) before = NULL, after = NULL;
	bool is_loaded = change_load(job->config, change, &before, &after, NULL);
	g_autoptr(SiteItem) was = item_parse(before), is = item_parse(after);
	g_autofree char *text = NULL;

	if (!is_loaded || !was || !is || g_str_equal(was->status, is->status) ||
	    !g_str_equal(is->status, "publish"))
		return;
	text = g_strdup_printf("%s \"%s\"", change->path, is->title);
	journal_note(job, "release", text);
}

void site_notes_add(Job *job, const Changes *plan)
{
	for (guint i = 0; i < plan->len; i++) {
		const Change *change = plan->pdata[i];

		if (change->difference)
			job_warn(job, "%s: %s", change->path, change->difference);
		if (change_is_on_site(change))
			note_release(job, change);
	}
}
