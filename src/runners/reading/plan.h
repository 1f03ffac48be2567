/* Deciding what of the material the model reads. */
#pragma once

#include "runners/reading/runner.h"

/*
 * Reads the material, and sets the state's plan, excerpts and coverage. With READ_UNPLANNED as
 * `wanted` it chooses, and may leave the choice to the model.
 */
bool plan_make(const RunnerHost *host, ReadingPlan wanted, ReadingState *state, GError **error);

/* The most bytes that the model can be shown at once. */
gsize plan_measure_room(const RunnerHost *host, const ReadingState *state);
