/* Sharing npm's cache, by its canonical path. */
#pragma once

#include "sandbox/toolchains/substitutes.h"

/* Whether `recipes` install something, or run what is not installed. */
bool npm_needs_cache(const char *recipes, const char *start);
void npm_share_cache(Substitutes *substitutes, const char *cache);
