/* The programs that a command can run. */
#pragma once

#include "sandbox/toolchains/tools.h"

/* The folders of the PATH, and those that variables such as JAVA_HOME name. */
void programs_mount(Tools *tools);

/* Whether it is an executable script or binary. On some disks every file has the mode of one. */
bool programs_is_one(const char *path);
