/* Settings and changes as text, for the command line and for MCP. */
#pragma once

#include "config/change.h"

/* Appends "revision REV" and the settings at or beneath `key` (NULL: all). */
bool config_report_settings(const Config *config, const char *key, GString *out, GError **error);

/* Appends "revision REV" and what a change has led to. `here` is the reader's project, or NULL. */
void config_report_change(const Config *changed, const ConfigChange *change, const char *here,
			  GString *out);
