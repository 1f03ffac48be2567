/*
 * The tasks extension. A task is a job and has its id; the methods are the tools job_result and
 * job_control, so that they grant nothing that the endpoint does not.
 */
#pragma once

#include "dispatch/session.h"

/* Whether a job that this call starts should become a task. */
bool tasks_are_wanted(const Endpoint *endpoint, const Request *request, const Tool *tool);

/* Whether the call left a job that has not ended. */
bool tasks_is_working(const Client *client);

/* Appends the members of the task for the call's job, whose receipt is `receipt`. */
void tasks_describe(const Config *config, const Client *client, const GString *receipt,
		    GString *out);

RpcCode tasks_get(Session *session, const Request *request, GString *out);
RpcCode tasks_update(Session *session, const Request *request, GString *out);
RpcCode tasks_cancel(Session *session, const Request *request, GString *out);
