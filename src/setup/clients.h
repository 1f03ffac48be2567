/* What each MCP client wants in its settings, and where it keeps them. */
#pragma once

#include "base/text.h"

typedef struct {
	const char *name;
	const char *section; /* that holds the servers; NULL when there is no file, but a form */
	bool (*set)(GString *text, Strings path, const char *value, GError **error);

	Strings project_files; /* the first that exists, else the last; NULL: it has none */
	Strings user_files;    /* likewise, in the folder that `variable` or else `home` names */
	const char *variable, *home;

	const char *stdio_type, *http_type; /* as JSON; NULL when it needs none */
	const char *env_key, *headers_key;
	const char *limit_key; /* of the time that a call may take */
	int limit_unit;	       /* how many of those make a second */
	bool joins_command;    /* the program and its arguments are one list */
	bool tries_oauth;      /* unless that is switched off */
	int most_wait;	       /* seconds, where it ends a call whatever its limit says; or 0 */

	/* The key, and its value as JSON, without which it hides the tools from its model: */
	const char *show_key, *show_value;
	const char *skills; /* its folder of those; `variable` moves one that is its own */
} ClientFormat;

/* One endpoint as a server of the client's: at `url`, or else started by `command`. */
typedef struct {
	const char *name, *endpoint;
	const char *url;   /* the gateway's, with no path */
	const char *token; /* may be NULL */
	Strings command;   /* up to the options that choose the endpoint */
	Strings env;	   /* names of the variables of ours that the command needs */
} Connection;

const ClientFormat *client_format_find(const char *name, GError **error);

/* The file for the working directory or, where there is none or `personal` is set, the user's. */
char *client_format_locate(const ClientFormat *format, bool personal);

/* The folder in which it looks for skills; NULL if it has none. */
char *client_format_locate_skills(const ClientFormat *format);

/* Adds the connection to the text of a settings file, or updates it there. Other keys stay. */
bool client_format_apply(const ClientFormat *format, const Connection *connection, GString *text,
			 GError **error);
