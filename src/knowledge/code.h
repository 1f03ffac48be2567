/* What locating knows about source trees and sites, whatever their language. */
#pragma once

#include "knowledge/index.h"

extern const IndexKind code_index_kind;

/*
 * How likely a file at the relative `path` is to be where something is handled: 1, or less for
 * tests, documentation and generated files, unless the query asks for those.
 */
float code_prior(const char *path, const Query *query);
