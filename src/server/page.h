/* The few pages that a stranger's browser sees. They need no script. */
#pragma once

#include "server/access.h"

#define PAGE_STYLE "/page.css"

/* Responds with a page. `format` is HTML, and every argument is escaped as text. */
enum MHD_Result page_send(const Arrival *arrival, guint status, const char *title,
			  const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Sends the browser on, with a Set-Cookie header unless `cookie` is NULL. */
enum MHD_Result page_redirect(const Arrival *arrival, const char *location, const char *cookie);

/* Answers PAGE_STYLE. */
enum MHD_Result page_style(Arrival *arrival);
