/* Logging a browser in to the dashboard: a token or a one-time link is traded for a cookie. */
#pragma once

#include "server/access.h"

#define LOGIN_PATH "/login"
#define LOGIN_LINK "link" /* the parameter of the address that holds a KEY_LINK */

/* Responds with the form. `problem` may be NULL. */
enum MHD_Result login_ask(const Arrival *arrival, guint status, const char *problem);

/* The form, or for a good link one button, so that a preview of the link does not use it up. */
enum MHD_Result login_show(Arrival *arrival);

enum MHD_Result login_submit(Arrival *arrival);
enum MHD_Result login_end(Arrival *arrival);
