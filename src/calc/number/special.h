/*
 * The functions that are more than one call of MPFR, as Function.apply wants them: each takes its
 * arguments as an array and leaves the result in the first.
 */
#pragma once

#include "calc/number/real.h"

typedef RealFault Special(Real *args, guint count);

Special special_sin, special_cos, special_tan, special_cosh, special_atan2, special_log;
Special special_abs, special_sign, special_min, special_max;
Special special_floor, special_ceil, special_trunc, special_round, special_mod;
Special special_gamma, special_factorial, special_double_factorial, special_binomial;
Special special_gcd, special_lcm, special_powmod, special_fibonacci;
