#include "gateway/services.h"

#include "jobs/direct/direct.h"
#include "jobs/queue.h"
#include "knowledge/indexes.h"
#include "store/storage.h"
#include "team/team.h"
#include "upstream/upstreams.h"
#include "usage/usage.h"

bool services_open(Services *services, const Config *config, const Toolbox *toolbox, GError **error)
{
	services->storage = storage_new(config);
	services->usage = usage_open(config, services->events, error);
	services->indexes = indexes_new(config->state_dir);
	services->upstreams = upstreams_new(config, services->events);
	if (!services->usage || !queue_open(config, toolbox, services, direct_step, error))
		return false;
	services->team = team_new(services, config);
	return true;
}

void services_configure(Services *services, const Config *config)
{
	if (!services->queue)
		return;
	storage_configure(services->storage, config);
	usage_configure(services->usage, config);
	upstreams_configure(services->upstreams, config);
	team_configure(services->team, config);
}

void services_stop(Services *services, bool finish_rounds)
{
	if (!services->queue)
		return;
	queue_stop(services->queue, finish_rounds);
	upstreams_stop(services->upstreams);
	team_stop(services->team);
}

void services_close(Services *services)
{
	g_clear_pointer(&services->team, team_free);
	g_clear_pointer(&services->queue, queue_free);
	g_clear_pointer(&services->upstreams, upstreams_free);
	g_clear_pointer(&services->indexes, indexes_free);
	g_clear_pointer(&services->usage, usage_free);
	g_clear_pointer(&services->storage, storage_free);
}
