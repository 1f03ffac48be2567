#include "runners/reasoning.h"

#define SLOW_RATE 3 /* tokens a second */

int runner_reasoning_cap(const Config *config, const char *level)
{
	int cap = config->limits.max_reasoning_tokens;

	if (g_str_equal(level, "high"))
		return 4 * cap;
	return g_str_equal(level, "medium") ? 2 * cap : cap;
}

int runner_fit_reasoning(const Profile *profile, int cap, double seconds_left)
{
	double rate = profile->generation_rate > 0 ? profile->generation_rate : SLOW_RATE;
	double affordable = rate * seconds_left / 2;

	return (int)MIN(cap, MAX(affordable, RUNNER_LEAST_REASONING));
}
