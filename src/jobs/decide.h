/* For jobs/ alone: what becomes of the change of a job that has ended. */
#pragma once

#include "toolbox/tool.h"

/*
 * job_control's `apply`, `discard` and `undo`, for all files or those that `names` has. Each
 * appends a short report, and is called without the queue's lock.
 */
bool decide_apply(const Call *call, const char *id, const char *names, GString *out,
		  GError **error);
bool decide_discard(const Call *call, const char *id, const char *names, GString *out,
		    GError **error);
bool decide_undo(const Call *call, const char *id, const char *names, GString *out, GError **error);
