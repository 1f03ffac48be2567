/* How long a model may reason in one round, whichever runner asks it. */
#pragma once

#include "config/config.h"
#include "model/profile.h"

/* No thought is finished in so few tokens. A round with no more does better without reasoning. */
#define RUNNER_LEAST_REASONING 64

/* The tokens that the settings allow at `level`, which is as in SlaveConfig. */
int runner_reasoning_cap(const Config *config, const char *level);

/*
 * Lowers `cap` to what the model generates in half of `seconds_left`, which leaves the other half
 * for its result, but never to less than RUNNER_LEAST_REASONING. A model whose speed is not
 * known yet is taken to be slow.
 */
int runner_fit_reasoning(const Profile *profile, int cap, double seconds_left);
