#include "jobs/each/count.h"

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
