/* For the tool loop alone: what becomes of a reply in which some call cannot be read. */
#pragma once

#include "runners/loop/agent.h"

/*
 * Removes the whole calls of `message` that may depend on a malformed one before them. Returns what
 * the model must be told; NULL when there is no fault.
 */
char *malformed_sort_out(const Agent *agent, const Fault *fault, Message *message);
