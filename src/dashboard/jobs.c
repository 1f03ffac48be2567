/* The dashboard's data on jobs and model servers. */
#include "dashboard/routes.h"
#include "dashboard/view.h"
#include "dashboard/view_backends.h"

#define VIEWER(visit) (&(Viewer){ (visit)->services->queue, (visit)->config, (visit)->user })

json_object *route_jobs(const Visit *visit, GError **error)
{
	const JobFilter filter = { .state = visit_text(visit, "state"),
				   .words = visit_text(visit, "words"),
				   .session = visit_text(visit, "session"),
				   .before = visit_number(visit, "before") };

	return view_jobs(VIEWER(visit), &filter, error);
}

json_object *route_queue(const Visit *visit, GError **error)
{
	return view_queue(VIEWER(visit));
}

json_object *route_job(const Visit *visit, GError **error)
{
	return view_job(VIEWER(visit), visit->subject, visit_text(visit, "part"), error);
}

json_object *route_backends(const Visit *visit, GError **error)
{
	return view_backends(VIEWER(visit));
}
