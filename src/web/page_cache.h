/*
 * The texts of the latest long pages, so that reading on neither fetches again nor meets a page
 * that has changed. They lie in the state directory: a slave's next call may come minutes later,
 * or after a restart. Thread-safe.
 */
#pragma once

#include "config/config.h"

/* Keeps `text`, and drops the oldest past a fixed number. A failure only costs a later fetch. */
void page_cache_put(const Config *config, GUri *url, GBytes *text);

void page_cache_drop(const Config *config, GUri *url);

/* The text last kept for `url` under the same configuration, if within a day; else NULL. */
GBytes *page_cache_get(const Config *config, GUri *url);
