/* What holds where no file says otherwise. */
#pragma once

#include "config/disk/layers.h"

/* The built-in slaves, endpoints, clients and presets, as the layer beneath the user's file. */
extern const char config_builtins[];

/* The built-in layer, under the central one, under `project` (which may be the central one). */
json_object *builtins_merge(const GPtrArray *layers, const ConfigLayer *project, GError **error);
