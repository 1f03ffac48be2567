#include "calc/integral/trigonometry.h"

#include "calc/algebra/algebra.h"
#include "calc/expression/functions.h"

#define MAX_POWER 16

static bool count_powers(Calc *calc, Expr f, long *sines, long *cosines)
{
	guint count;
	const Expr *factors = algebra_parts(&f, EXPR_PRODUCT, &count);

	*sines = *cosines = 0;
	for (guint i = 0; i < count; i++) {
		Expr base = algebra_base(factors[i]);
		long power = expr_small_integer(algebra_exponent(calc, factors[i]), MAX_POWER);

		if (!power || base->kind != EXPR_CALL || !base->function->takes_angle ||
		    base->args[0]->kind != EXPR_VARIABLE)
			return false;
		*sines += expr_calls(base, "cos") ? 0 : power;
		*cosines += expr_calls(base, "cos") ? power : expr_calls(base, "tan") ? -power : 0;
	}
	return true;
}

static Expr powers(Calc *calc, Expr x, long own, const char *other, long others)
{
	return algebra_multiply(calc, algebra_raise(calc, x, own),
				algebra_raise(calc, algebra_formula(calc, other, x, NULL), others));
}

Expr trigonometry_substitute(Calc *calc, Expr f, Expr x, Expr *u)
{
	long sines, cosines;

	if (!count_powers(calc, f, &sines, &cosines))
		return NULL;
	if (cosines % 2 && (cosines > 0 || sines % 2 == 0 || sines < 0)) {
		*u = algebra_formula(calc, "sin(u)", x, NULL);
		return powers(calc, x, sines, "1-u^2", (cosines - 1) / 2);
	}
	if (sines % 2) {
		*u = algebra_formula(calc, "cos(u)", x, NULL);
		return algebra_scale(calc, powers(calc, x, cosines, "1-u^2", (sines - 1) / 2), -1,
				     1);
	}
	*u = algebra_formula(calc, "tan(u)", x, NULL);
	return sines < 0 || cosines < 0
		       ? powers(calc, x, sines, "1+u^2", -(sines + cosines) / 2 - 1)
		       : NULL;
}

Expr trigonometry_linearise(Calc *calc, Expr f)
{
	static const char *const formulas[2][2] = {
		{ "(cos(u-v)+cos(u+v))/2", "(sin(u+v)-sin(u-v))/2" },
		{ "(sin(u+v)+sin(u-v))/2", "(cos(u-v)-cos(u+v))/2" },
	};
	guint count, found = 0;
	const Expr *factors = algebra_parts(&f, EXPR_PRODUCT, &count);
	Expr waves[2], sum;

	for (guint i = 0; i < count; i++) {
		Expr base = algebra_base(factors[i]);
		long power = expr_small_integer(algebra_exponent(calc, factors[i]), MAX_POWER);

		while ((expr_calls(base, "sin") || expr_calls(base, "cos")) && power-- > 0 &&
		       found < 2)
			waves[found++] = base;
	}
	if (found < 2)
		return NULL;
	sum = algebra_formula(calc,
			      formulas[expr_calls(waves[0], "sin")][expr_calls(waves[1], "sin")],
			      waves[0]->args[0], waves[1]->args[0]);
	return algebra_multiply(
		calc, algebra_divide(calc, f, algebra_multiply(calc, waves[0], waves[1])), sum);
}

Expr trigonometry_spell_out(Calc *calc, Expr expr)
{
	static const char *const spellings[][2] = {
		{ "tan", "sin(u)/cos(u)" },
		{ "sinh", "(exp(u)-exp(-u))/2" },
		{ "cosh", "(exp(u)+exp(-u))/2" },
		{ "tanh", "(exp(2*u)-1)/(exp(2*u)+1)" },
	};

	for (guint i = 0; i < G_N_ELEMENTS(spellings); i++) {
		if (expr_calls(expr, spellings[i][0]))
			return algebra_formula(calc, spellings[i][1], expr->args[0], NULL);
	}
	return algebra_map(calc, expr, trigonometry_spell_out);
}
