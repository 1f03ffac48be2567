/*
 * The places where an integrand may have a pole, a step, a kink or a peak. Sampling the integrand
 * would miss a narrow one, so they are sought in its parts: exp(-(x-1000)^2) is flat wherever one
 * looks, but x-1000 plainly changes its sign.
 */
#pragma once

#include "calc/integral/sample.h"

/*
 * A new array of the Anchors from `from` to `to`, both included, in rising order. `f` is canonical.
 * An end may be infinite (no `at`); then waves, which never stop, are not followed. Fails the Calc
 * if there are too many.
 */
GArray *landmarks_find(Calc *calc, Expr f, Anchor from, Anchor to);

/* Adds to `waves` the angles in `f` that grow without bound, such as the 2*x of sin(2*x). */
void landmarks_collect_waves(Calc *calc, Expr f, GPtrArray *waves);
