/* The validating path that the command line, the dashboard and MCP share with the editor. */
#pragma once

#include "config/change.h"
#include "config/settings.h"
#include "toolbox/tool.h"

/* config_load() and every further check that a starting gateway makes. */
Config *settings_load(const char *path, GError **error);

/*
 * config_change() with those checks. Within a gateway, pass its `services`, and the change is in
 * force on return; elsewhere NULL, and a running gateway takes it up with its next request.
 */
Config *settings_change(const char *path, const Services *services, const ConfigChange *change,
			GError **error);
