/*
 * Numerical integration: the double-exponential rule of Takahasi and Mori from each landmark to the
 * next. Its points crowd towards both ends on every scale, which is where the trouble then lies.
 */
#pragma once

#include "calc/integral/sample.h"

typedef struct {
	long double value, error;
	long double mass; /* the integral of |f| */
} Integral;

/* Adds the integral over `from` < `to` to `total`, or fails the Calc with the reason. */
bool quadrature_add(const Sampler *sampler, Anchor from, Anchor to, Integral *total);
