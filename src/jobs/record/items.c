#include "jobs/record/items.h"

#include "model/server/models.h"

ItemCount items_count(const Work *work)
{
	ItemCount count = { (int)work->items->len };

	for (guint i = 0; i < work->items->len; i++) {
		const Item *item = work->items->pdata[i];

		count.by_state[item->state]++;
		count.ended += item->state >= ITEM_DONE;
		count.seconds += item->state >= ITEM_DONE ? item->seconds : 0;
	}
	return count;
}

double items_estimate_left(const Work *work, int abreast)
{
	ItemCount count = items_count(work);
	int left = count.all - count.ended;
	/* Skipped files alone say nothing of the others. */
	double usual = count.ended > count.by_state[ITEM_SKIPPED] ? count.seconds / count.ended
								  : work->usual_seconds;

	return left * usual / MAX(MIN(abreast, left), 1);
}

void items_add(Job *job, Strings paths)
{
	strv_foreach(path, paths)
		g_ptr_array_add(job->work.items,
				g_memdup2(&(Item){ g_strdup(*path) }, sizeof(Item)));
}

int items_count_abreast(const Job *job)
{
	const SlaveConfig *slave = record_find(job->config->slaves, job->order.slave_type);
	g_autoptr(GPtrArray) backends = slave ? models_list_backends(job->config, slave) : NULL;
	int slots = 0;

	for (guint i = 0; backends && i < backends->len; i++)
		slots += ((const BackendConfig *)backends->pdata[i])->slots;
	/* A person answers one question after another. */
	return job_needs_leave(job) ? 1 : MAX(slots, 1);
}

void items_reopen(Job *job)
{
	Work *work = &job->work;
	g_autoptr(Changes) applied = job_list_applied(job, false);

	work->streak = 0;
	items_foreach(item, work)
	{
		bool is_gone = item->state == ITEM_DONE && item->changed &&
			       !changes_find(applied, item->changed) &&
			       !changes_find(work->held, item->changed);

		/* Or the same five would stop every retry before it gets to these. */
		if (item->state == ITEM_WAITING)
			g_clear_pointer(&item->reason, g_free);
		if (item->state == ITEM_FAILED || is_gone)
			item->state = ITEM_WAITING;
	}
}
