/*
 * Samples come only so near to a landmark. A pole that is still drowned by larger terms there, as
 * in 1 + 1e-90*tan(x), shows only in how the parts of the integrand grow.
 */
#pragma once

#include "calc/integral/sample.h"

/*
 * Whether the integrand may behave otherwise beyond the last samples than it does at them: beside
 * `anchor` in `direction` or, if `outward`, infinitely far from it.
 */
bool faint_pole_may_lie(const Sampler *sampler, const Anchor *anchor, int direction, bool outward);
