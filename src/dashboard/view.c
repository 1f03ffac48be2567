#include "dashboard/view.h"

#include <stdlib.h>

#include "jobs/worker/inside.h"

#define PAGE_JOBS 50
#define QUEUE_JOBS 6

static bool add_counts(const Viewer *viewer, json_object *counts, GError **error)
{
	g_autoptr(GPtrArray) rows = table_count(viewer->queue->store, viewer->user, error);

	for (guint i = 0; rows && i < rows->len; i++) {
		GStrv row = rows->pdata[i];
		const char *state =
			strv_has(STRINGS("queued", "running"), row[0]) ? "open" : row[0];

		json_set_int(counts, state,
			     json_get_int(counts, state, 0) + strtoll(row[1], NULL, 10));
	}
	return rows;
}

/* Rows of id and place, with one more than a page if there is one. */
static GPtrArray *find_page(const Viewer *viewer, JobFilter filter, GError **error)
{
	filter.user = viewer->user;
	return table_search(viewer->queue->store, &filter, PAGE_JOBS + 1, error);
}

json_object *view_jobs(const Viewer *viewer, const JobFilter *filter, GError **error)
{
	g_autoptr(GPtrArray) rows = find_page(viewer, *filter, error);
	g_autoptr(json_object) page = json_object_new_object();
	json_object *jobs = json_add_array(page, "jobs");

	if (!rows || !add_counts(viewer, json_add_object(page, "counts"), error))
		return NULL;
	for (guint i = 0; i < MIN(rows->len, PAGE_JOBS); i++)
		view_add_summary(viewer, *(GStrv)rows->pdata[i], jobs);
	if (rows->len > PAGE_JOBS)
		json_set_string(page, "next", ((GStrv)rows->pdata[PAGE_JOBS - 1])[1]);
	return g_steal_pointer(&page);
}

json_object *view_queue(const Viewer *viewer)
{
	g_auto(GStrv) ids = board_list(viewer->queue->board);
	json_object *jobs = json_object_new_array();

	for (guint i = 0; ids && ids[i] && json_length(jobs) < QUEUE_JOBS; i++)
		view_add_summary(viewer, ids[i], jobs);
	return jobs;
}

static bool may_see(const Viewer *viewer, const char *id)
{
	return !viewer->user || table_is_users(viewer->queue->store, id, viewer->user);
}

json_object *view_board(const Viewer *viewer)
{
	g_auto(GStrv) ids = board_list(viewer->queue->board);
	json_object *board = json_object_new_array();

	strv_foreach(id, ids) {
		g_auto(Standing) standing = { 0 };
		json_object *entry;

		board_look(viewer->queue->board, *id, &standing);
		if (!standing.state || !may_see(viewer, *id))
			continue;
		entry = json_append_object(board);
		json_set_string(entry, "id", *id);
		json_set_string(entry, "state", state_name(standing.state));
		json_set_int(entry, "place", standing.place);
		json_set_string(entry, "activity", standing.activity);
		json_set_string(entry, "question", standing.question);
		json_set_int(entry, "seconds", (gint64)standing.seconds);
		json_set_string(entry, "backend", standing.backend);
	}
	return board;
}
