#include "jobs/direct/sites.h"

#include "jobs/attempt/attempts.h"
#include "jobs/direct/act.h"
#include "jobs/lookup.h"
#include "store/blobs.h"

static Worker *worker_of(const Call *call)
{
	return call->job_context ? call->job_context->data : NULL;
}

static Changes *find_own(const Worker *worker)
{
	const Attempt *attempt = worker ? work_current(&worker->job->work) : NULL;

	return attempt ? attempt->changes : NULL;
}

Changes *job_sites_list_held(const Call *call)
{
	const Worker *worker = worker_of(call);
	const Changes *own = find_own(worker);
	g_autoptr(Changes) all = changes_copy(worker ? worker->below : NULL);

	for (guint i = 0; own && i < own->len; i++)
		changes_append(all, own->pdata[i]);
	return changes_net(all);
}

SiteItem *job_sites_view(const Call *call, const SitePlace *place, GError **error)
{
	g_autoptr(Changes) held = job_sites_list_held(call);
	const Change *change = changes_find(held, place->address);
	g_autoptr(GBytes) text = NULL;
	SiteItem *item = NULL;

	if (change) {
		text = blobs_get(call->config->state_dir, change->new_hash, error);
		return item_parse(text);
	}
	if (content_fetch(place, &item, error) && !item)
		content_report_absence(place, error);
	return item;
}

static bool get_leave(Worker *worker, const SitePlace *place, const char *verb, bool is_live,
		      const FileWrite *write, GError **error)
{
	const Job *job = worker->job;
	bool is_granted = !is_live || strv_has((Strings)job->caller->live_sites, place->site->name);
	g_autofree char *question = g_strdup_printf("%s %s, which %s?", verb, place->address,
						    is_live ? "is public" : "is a draft");
	g_autoptr(GString) diff = g_string_new(NULL);

	if (is_granted && !job_needs_leave(job))
		return true;
	diff_append_hunks(diff, job->config->masker, write->file.bytes, write->bytes, 3);
	return worker_ask(worker, question, diff->str, error);
}

static bool hold(Worker *worker, const SitePlace *place, const char *verb, bool is_live,
		 const FileWrite *write, GError **error)
{
	if (site_place_is_new(place) && changes_find(worker->below, place->address))
		return error_set(
			error, ERR_CONFLICT,
			"'%s' is made by an earlier job, which is not applied yet; leave it "
			"as it is",
			place->name);
	if ((worker->scope && !scope_require(worker->scope, worker->cage, place->address, error)) ||
	    !get_leave(worker, place, verb, is_live, write, error) ||
	    !changes_put(&worker->tree, find_own(worker), place->address,
			 (Content){ write->file.bytes }, (Content){ write->bytes }, error))
		return false;
	attempts_show(worker);
	return true;
}

bool job_sites_write(const Call *call, const SitePlace *place, const char *verb,
		     const SiteItem *before, const SiteItem *after, GString *out, GError **error)
{
	g_autoptr(GBytes) old = item_print(before), new = item_print(after);
	g_autofree char *task = g_strconcat(verb, " ", place->address, NULL);
	FileWrite write = { { place->address, old }, new };

	if (call->job_context)
		return hold(worker_of(call), place, verb, item_is_live(after), &write, error);
	return act_write(call, task, &write, 1, out, error);
}

char *job_sites_find_outcome(const Call *call)
{
	g_autoptr(Job) job = lookup_job(call, call->client->job.id, NULL);
	const Changes *made = job ? job->work.changes : NULL;

	return made && made->len ? g_strdup(((Change *)made->pdata[0])->new_hash) : NULL;
}
