/* Checks each location and quotation in a model's answer to `locate`. */
#pragma once

#include "toolbox/tool.h"

/*
 * The answer with wrong line numbers corrected, lines that have only false locations dropped, other
 * falsehoods flagged, and a last line that counts them. `material` is from leads_print_sources().
 */
char *verify_answer(const Call *call, const char *material, const char *answer);
