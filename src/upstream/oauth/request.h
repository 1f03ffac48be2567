/*
 * The HTTP requests of a log-in. Their addresses are the upstream's choice, not the owner's, so
 * each must be https, and public unless the owner has named its host. Redirects are not followed.
 */
#pragma once

#include "base/http.h"
#include "config/config.h"

typedef struct {
	const Config *config;
	const char *upstream; /* its address */
} OauthScope;

/* Reads an address that a token or a person may be sent to: https, or http between local ones. */
GUri *oauth_parse_address(const OauthScope *scope, const char *address, GError **error);

/* Sends the `url`, `headers`, `body`, `content_type` and `on_data` of `request`. Any status is
 * good. */
bool oauth_send(const OauthScope *scope, const HttpRequest *request, HttpResponse *response,
		GError **error);

/* The response's JSON object, or NULL. */
json_object *oauth_read_json(const HttpResponse *response);

/* "HTTP 400 (invalid_grant: its description)", fit for a terminal. */
char *oauth_describe_refusal(const HttpResponse *response);

/* Appends "name=value" to a form or a query, unless `value` is NULL. */
void oauth_add_field(GString *form, const char *name, const char *value);

/* A parameter of the response's WWW-Authenticate header, or NULL. */
char *oauth_read_challenge(const HttpResponse *response, const char *parameter);

/* Adds the words of a `scope` value, which may be NULL, to a list. */
void oauth_add_scopes(GStrv *scopes, const char *words);
