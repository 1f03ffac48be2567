/* Sharing uv's cache, by its canonical path. */
#pragma once

#include "sandbox/toolchains/substitutes.h"

/* A text that names the packages that a command may need; NULL if nothing says that it uses uv. */
char *uv_read_needs(const Cage *cage, const char *recipes, const char *start);
void uv_share_cache(Substitutes *substitutes, const char *cache, const char *needs);
