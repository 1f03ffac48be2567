/* For the dashboard's own files: what a route gets, and the routes beneath /api/. */
#pragma once

#include "transport/exchange.h"

typedef struct {
	Gateway *gateway;
	const Exchange *exchange;
	const Config *config;
	const Services *services;
	const char *user;    /* whose things the visitor sees; NULL for everyone's */
	const char *subject; /* what the path has after the route's name; may be empty */
	json_object *body;   /* of a POST */
} Visit;

/* Returns the response, which the dashboard masks. The code of an error chooses the status. */
typedef json_object *Route(const Visit *visit, GError **error);

Route route_visitor, route_call;
Route route_jobs, route_job, route_queue, route_backends;
Route route_usage, route_errors, route_storage;
Route route_sessions, route_messages, route_open_messages, route_shown_messages;
Route route_tools;
Route route_settings, route_change_setting, route_remove_project, route_store_secret;
Route route_test_entry, route_start;

/* A parameter of the address; NULL when it is absent or empty. */
const char *visit_text(const Visit *visit, const char *name);

/* The same as a number; 0 for anything but a positive one. */
gint64 visit_number(const Visit *visit, const char *name);

/* Refuses a visitor who has not logged in. */
bool visit_check_log_in(const Visit *visit, GError **error);
