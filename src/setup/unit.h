/* The gateway as a systemd user service. Errors hold what systemctl said. */
#pragma once

#include "config/config.h"

#define UNIT_NAME "geselle.service"

/* Where `geselle service install` puts the unit. */
char *unit_locate(void);

/* The unit that serves this configuration and these roots, with this process's PATH. */
char *unit_compose(const Config *config, Strings roots);

/* Runs `systemctl --user` with these arguments. */
bool unit_control(Strings arguments, GError **error);

/* Whether this user has written or enabled the unit. Reads files only. */
bool unit_is_set_up(void);

/* Whether this user's services run from boot, and after logging out. */
bool unit_lingers(void);
