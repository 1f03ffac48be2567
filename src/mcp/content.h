/* A tool's result, for readers that take only text: slaves and the command line. */
#pragma once

#include "json/raw.h"

/*
 * Appends the text blocks of a tools/call result, a line in brackets for each other block, and the
 * structured content if there is no text. Returns false when the result is an error.
 */
bool content_to_text(Raw result, GString *out);
