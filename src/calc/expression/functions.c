#include "calc/expression/functions.h"

#include <math.h>

#include "base/text.h"
#include "calc/number/special.h"

static double sign_of(double x)
{
	return (x > 0) - (x < 0);
}

static double factorial_of(double x)
{
	return tgamma(x + 1);
}

/* clang-format off */
static const Function functions[] = {
	{ "tau", "τ", 0, 0, .means = "2*pi" },
	{ "sqrt", "wurzel", 1, 1, .means = "u^(1/2)" },
	{ "cbrt", NULL, 1, 1, .means = "u^(1/3)" },
	{ "root", "nthroot", 2, 2, .means = "u^(1/v)" },
	{ "pow", "power", 2, 2, .means = "u^v" },
	{ "exp", NULL, 1, 1, .means = "e^u" },
	{ "expm1", NULL, 1, 1, .means = "e^u-1" },
	{ "log1p", NULL, 1, 1, .means = "ln(1+u)" },
	{ "log10", "lg", 1, 1, .means = "log(u, 10)" },
	{ "log2", "ld", 1, 1, .means = "log(u, 2)" },
	{ "hypot", NULL, 2, 2, .means = "sqrt(u^2+v^2)" },
	{ "cot", NULL, 1, 1, .means = "cos(u)/sin(u)", .takes_angle = true },
	{ "sec", NULL, 1, 1, .means = "1/cos(u)", .takes_angle = true },
	{ "csc", "cosec", 1, 1, .means = "1/sin(u)", .takes_angle = true },
	{ "coth", NULL, 1, 1, .means = "cosh(u)/sinh(u)" },
	{ "sech", NULL, 1, 1, .means = "1/cosh(u)" },
	{ "csch", NULL, 1, 1, .means = "1/sinh(u)" },
	{ "asec", "arcsec", 1, 1, .means = "acos(1/u)", .gives_angle = true },
	{ "acsc", "arccsc", 1, 1, .means = "asin(1/u)", .gives_angle = true },
	{ "radians", NULL, 1, 1, .means = "u*pi/180" },
	{ "degrees", NULL, 1, 1, .means = "u*180/pi" },
	{ "perm", "npr", 2, 2, .means = "binomial(u, v)*v!" },

	{ "sin", NULL, 1, 1, .apply = special_sin, .quick = sin, .parity = -1, .takes_angle = true,
	  .derivative = "cos(u)", .antiderivative = "-cos(u)" },
	{ "cos", NULL, 1, 1, .apply = special_cos, .quick = cos, .parity = 1, .takes_angle = true,
	  .derivative = "-sin(u)", .antiderivative = "sin(u)" },
	{ "tan", NULL, 1, 1, .apply = special_tan, .quick = tan, .parity = -1, .takes_angle = true,
	  .derivative = "1/cos(u)^2", .antiderivative = "-ln(abs(cos(u)))", .breaks = "cos(u)" },
	{ "asin", "arcsin", 1, 1, .monotone = mpfr_asin, .domain = { -1, 1 }, .quick = asin,
	  .parity = -1, .gives_angle = true, .breaks = "1-u^2",
	  .derivative = "1/sqrt(1-u^2)", .antiderivative = "u*asin(u)+sqrt(1-u^2)",
	  .tamed_by_derivative = true },
	{ "acos", "arccos", 1, 1, .monotone = mpfr_acos, .domain = { -1, 1 }, .quick = acos,
	  .gives_angle = true, .breaks = "1-u^2",
	  .derivative = "-1/sqrt(1-u^2)", .antiderivative = "u*acos(u)-sqrt(1-u^2)",
	  .tamed_by_derivative = true },
	{ "atan", "arctan", 1, 1, .monotone = mpfr_atan, .quick = atan, .parity = -1,
	  .gives_angle = true,
	  .derivative = "1/(1+u^2)", .antiderivative = "u*atan(u)-ln(1+u^2)/2",
	  .tamed_by_derivative = true },
	{ "atan2", "arctan2", 2, 2, .apply = special_atan2, .gives_angle = true, .steps = true,
	  .breaks = "u" },
	{ "sinh", NULL, 1, 1, .monotone = mpfr_sinh, .quick = sinh, .parity = -1,
	  .derivative = "cosh(u)", .antiderivative = "cosh(u)" },
	{ "cosh", NULL, 1, 1, .apply = special_cosh, .quick = cosh, .parity = 1,
	  .derivative = "sinh(u)", .antiderivative = "sinh(u)" },
	{ "tanh", NULL, 1, 1, .monotone = mpfr_tanh, .quick = tanh, .parity = -1,
	  .derivative = "1/cosh(u)^2", .antiderivative = "ln(cosh(u))" },
	{ "asinh", "arsinh arcsinh", 1, 1, .monotone = mpfr_asinh, .quick = asinh, .parity = -1,
	  .derivative = "1/sqrt(u^2+1)", .antiderivative = "u*asinh(u)-sqrt(u^2+1)",
	  .tamed_by_derivative = true },
	{ "acosh", "arcosh arccosh", 1, 1, .monotone = mpfr_acosh, .domain = { 1, INFINITY },
	  .quick = acosh, .breaks = "u-1",
	  .derivative = "1/sqrt(u^2-1)", .antiderivative = "u*acosh(u)-sqrt(u^2-1)",
	  .tamed_by_derivative = true },
	{ "atanh", "artanh arctanh", 1, 1, .monotone = mpfr_atanh, .domain = { -1, 1, true },
	  .quick = atanh, .parity = -1, .breaks = "1-u^2",
	  .derivative = "1/(1-u^2)", .antiderivative = "u*atanh(u)+ln(1-u^2)/2",
	  .tamed_by_derivative = true },
	{ "ln", NULL, 1, 1, .monotone = mpfr_log, .domain = { 0, INFINITY, true }, .quick = log,
	  .derivative = "1/u", .antiderivative = "u*ln(u)-u", .breaks = "u",
	  .tamed_by_derivative = true },
	{ "log", NULL, 1, 2, .apply = special_log },
	{ "erf", NULL, 1, 1, .monotone = mpfr_erf, .quick = erf, .parity = -1,
	  .derivative = "2*exp(-u^2)/sqrt(pi)", .antiderivative = "u*erf(u)+exp(-u^2)/sqrt(pi)",
	  .tamed_by_derivative = true },
	{ "erfc", NULL, 1, 1, .monotone = mpfr_erfc, .quick = erfc,
	  .derivative = "-2*exp(-u^2)/sqrt(pi)", .antiderivative = "u*erfc(u)-exp(-u^2)/sqrt(pi)",
	  .tamed_by_derivative = true },
	{ "abs", "fabs betrag", 1, 1, .apply = special_abs, .quick = fabs, .parity = 1,
	  .derivative = "u/abs(u)", .antiderivative = "u*abs(u)/2", .breaks = "u" },

	{ "sign", "sgn", 1, 1, .apply = special_sign, .quick = sign_of, .parity = -1, .steps = true,
	   .breaks = "u" },
	{ "floor", NULL, 1, 1, .apply = special_floor, .quick = floor, .steps = true,
	  .breaks = "sin(pi*u)" },
	{ "ceil", "ceiling", 1, 1, .apply = special_ceil, .quick = ceil, .steps = true,
	  .breaks = "sin(pi*u)" },
	{ "trunc", NULL, 1, 1, .apply = special_trunc, .quick = trunc, .steps = true,
	  .breaks = "sin(pi*u)" },
	{ "round", "runden", 1, 2, .apply = special_round, .quick = round, .steps = true,
	  .breaks = "cos(pi*u*10^v)" },
	{ "mod", NULL, 2, 2, .apply = special_mod, .steps = true, .breaks = "sin(pi*u/v)" },
	{ "min", NULL, 2, ANY_COUNT, .apply = special_min, .breaks = "u-v" },
	{ "max", NULL, 2, ANY_COUNT, .apply = special_max, .breaks = "u-v" },

	{ "gamma", NULL, 1, 1, .apply = special_gamma, .quick = tgamma, .breaks = "sin(pi*u)" },
	{ "factorial", "fact fakultät", 1, 1, .apply = special_factorial, .quick = factorial_of,
	  .breaks = "sin(pi*u)" },
	{ "factorial2", NULL, 1, 1, .apply = special_double_factorial },
	{ "binomial", "comb ncr binom choose", 2, 2, .apply = special_binomial },
	{ "gcd", "ggt", 2, ANY_COUNT, .apply = special_gcd },
	{ "lcm", "kgv", 2, ANY_COUNT, .apply = special_lcm },
	{ "powmod", NULL, 3, 3, .apply = special_powmod },
	{ "fibonacci", "fib", 1, 1, .apply = special_fibonacci },
	{ 0 }
};
/* clang-format on */

static bool is_among(const char *words, const char *name, gsize length)
{
	while (words && *words) {
		gsize span = strcspn(words, " ");

		if (span == length && g_ascii_strncasecmp(words, name, length) == 0)
			return true;
		words += span + (words[span] == ' ');
	}
	return false;
}

const Function *function_find(const char *name, gsize length)
{
	for (const Function *function = functions; length > 1 && function->name; function++) {
		if (is_among(function->name, name, length) ||
		    is_among(function->aliases, name, length))
			return function;
	}
	return NULL;
}

const Function *function_named(const char *name)
{
	const Function *function = functions;

	while (function->name[0] != name[0] || !g_str_equal(function->name, name))
		function++;
	return function;
}

const char *function_nearest(const char *name)
{
	const char *names[G_N_ELEMENTS(functions)];

	for (guint i = 0; i < G_N_ELEMENTS(functions); i++)
		names[i] = functions[i].name;
	return text_nearest(name, names);
}

static bool is_below(mpfr_srcptr x, double edge, bool open)
{
	return isfinite(edge) && mpfr_cmp_d(x, edge) < open;
}

static bool is_above(mpfr_srcptr x, double edge, bool open)
{
	return isfinite(edge) && mpfr_cmp_d(x, edge) > -open;
}

RealFault function_apply(const Function *function, Real *args, guint count)
{
	double low = function->domain.low, high = function->domain.high;
	bool open = function->domain.open;

	if (function->apply)
		return function->apply(args, count);
	if (low < high && (is_below(args->high, low, open) || is_above(args->low, high, open)))
		return FAULT_DOMAIN;
	if (low < high && (is_below(args->low, low, open) || is_above(args->high, high, open)))
		return FAULT_UNSURE;
	real_map(args, function->monotone);
	return FAULT_NONE;
}
