/* Integrals over an infinite range, where the integrand may swing for ever, as sin(x)/x does. */
#pragma once

#include "calc/integral/quadrature.h"

/* As quadrature_add(), for any integrand. */
bool waves_add(const Sampler *sampler, Anchor from, Anchor to, Integral *total);
