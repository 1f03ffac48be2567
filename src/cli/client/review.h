/* A change that a job holds, from the terminal. Both return the exit status. */
#pragma once

#include "cli/client/gateway_link.h"

/* Applies the files in `names`, one a line, or all for NULL. Waits if the check runs again. */
int review_apply(GatewayLink *link, const char *id, const char *names);

/*
 * Shows each held file and asks what to do with it. Nothing happens before the last answer, so that
 * the chosen files arrive together. `none`, unless NULL, is printed if the job holds nothing.
 */
int review_job(GatewayLink *link, const char *id, const char *none);
