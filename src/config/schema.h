/* Every configuration key with its type, range and default. */
#pragma once

#include "config/config.h"

extern const Record config_record;

/* The built-in slaves, endpoints, clients and presets, as the layer beneath the user's file. */
extern const char config_builtins[];
