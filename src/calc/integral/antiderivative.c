#include "calc/integral/antiderivative.h"

#include "calc/algebra/algebra.h"
#include "calc/algebra/derivative.h"
#include "calc/algebra/expand.h"
#include "calc/algebra/polynomial.h"
#include "calc/algebra/reshape.h"
#include "calc/expression/evaluate.h"
#include "calc/expression/functions.h"
#include "calc/integral/fractions.h"
#include "calc/integral/trigonometry.h"

#define MAX_ATTEMPTS 400
#define MAX_BYTES (8 << 20)
#define MAX_DEPTH 30
#define MAX_SIZE 150 /* of one term */

typedef struct {
	Calc *calc;
	Expr x;
	int attempts;
	GPtrArray *path; /* the integrands being worked on, to notice a circle */
} Search;

/* Each method returns NULL where it does not apply or leads nowhere. */
typedef Expr Method(Search *search, Expr f);

static Method integrate;

/* The search gives up well within the Calc's own limits, so that quadrature can still follow. */
static bool may_go_on(const Search *search)
{
	return search->attempts < MAX_ATTEMPTS && search->calc->bytes < MAX_BYTES &&
	       calc_proceed(search->calc);
}

static bool is_linear(Calc *calc, Expr expr, Polynomial *line)
{
	return polynomial_read(calc, expr, line) && line->degree == 1;
}

static Expr by_table(Search *search, Expr f)
{
	Calc *calc = search->calc;
	Expr base = algebra_base(f), exponent = algebra_exponent(calc, f), outer;
	Polynomial line;

	if (f->kind == EXPR_CALL && f->function->antiderivative &&
	    is_linear(calc, f->args[0], &line))
		outer = algebra_formula(calc, f->function->antiderivative, f->args[0], NULL);
	else if (!expr_varies(exponent) && is_linear(calc, base, &line))
		outer = algebra_formula(calc,
					expr_is(exponent, -1) ? "ln(abs(u))" : "u^(v+1)/(v+1)",
					base, exponent);
	else if (!expr_varies(base) && is_linear(calc, exponent, &line))
		outer = algebra_formula(calc, "u^v/ln(u)", base, exponent);
	else
		return NULL;
	return algebra_divide(calc, outer, line.at[1]);
}

/* The other methods reach these too, but in forms that nobody would recognise. */
static Expr by_heart(Search *search, Expr f)
{
	static const struct {
		const char *function;
		long power;
		const char *antiderivative;
	} known[] = {
		{ "cos", -1, "ln(abs(tan(u)+1/cos(u)))" },
		{ "sin", -1, "ln(abs(tan(u/2)))" },
		{ "cosh", -2, "tanh(u)" },
		{ "sinh", -2, "-1/tanh(u)" },
		{ "tanh", 2, "u-tanh(u)" },
	};

	for (guint i = 0; f->kind == EXPR_POWER && i < G_N_ELEMENTS(known); i++) {
		if (expr_calls(f->args[0], known[i].function) &&
		    expr_is(f->args[1], known[i].power) &&
		    f->args[0]->args[0]->kind == EXPR_VARIABLE)
			return algebra_formula(search->calc, known[i].antiderivative, search->x,
					       NULL);
	}
	return NULL;
}

/* exp(a*x^2 + b*x + c), by completing the square. */
static Expr by_error_function(Search *search, Expr f)
{
	Calc *calc = search->calc;
	Polynomial p;
	Expr shift, height, shape;

	if (algebra_base(f)->kind != EXPR_E || !polynomial_read(calc, f->args[1], &p) ||
	    p.degree != 2)
		return NULL;
	shift = algebra_formula(calc, "u/(2*v)", p.at[1], p.at[2]);
	height = algebra_subtract(calc, p.at[0], algebra_formula(calc, "u*v^2", p.at[2], shift));
	shape = algebra_formula(calc, "sqrt(pi)*erf(sqrt(-u)*v)/(2*sqrt(-u))", p.at[2],
				algebra_add(calc, search->x, shift));
	return algebra_formula(calc, "exp(u)*v", height, shape);
}

/* Where f'' = p*f' + q*f, as for exp(x)*sin(x), two rounds of parts lead back to f. */
static Expr by_returning(Search *search, Expr f)
{
	Calc *calc = search->calc;
	Expr growth, wave, rate, top;
	Polynomial line;

	if (f->kind != EXPR_PRODUCT || f->count != 2)
		return NULL;
	growth = f->args[0];
	wave = f->args[1];
	if (!(expr_calls(wave, "sin") || expr_calls(wave, "cos")) ||
	    !is_linear(calc, wave->args[0], &line))
		return NULL;
	rate = algebra_divide(calc, derivative_of(calc, growth), growth);
	if (expr_varies(rate))
		return NULL;
	top = algebra_subtract(calc, algebra_multiply(calc, rate, wave), derivative_of(calc, wave));
	return algebra_divide(calc, algebra_multiply(calc, growth, top),
			      algebra_formula(calc, "u^2+v^2", rate, line.at[1]));
}

static Expr by_fractions(Search *search, Expr f)
{
	Expr result = fractions_integrate(search->calc, f, search->x);

	if (!result && !expr_holds(f, EXPR_CALL))
		result = fractions_integrate(search->calc, reshape_factor(search->calc, f),
					     search->x);
	return result ? result : fractions_integrate_root(search->calc, f, search->x);
}

/* Writes `u` as `t`; also x^4 as t^2 where u is x^2, and exp(2*x) where it is exp(x). */
static Expr rename_part(Calc *calc, Expr expr, Expr u, Expr t)
{
	g_autofree Expr *args = NULL;

	if (expr_equal(expr, u))
		return t;
	if (u->kind == EXPR_POWER && expr_equal(algebra_base(expr), u->args[0])) {
		Expr times = algebra_divide(calc, algebra_exponent(calc, expr), u->args[1]);

		if (expr_is_whole(times))
			return algebra_power(calc, t, times);
	}
	if (!expr_varies(expr) || expr->count == 0)
		return expr;
	args = g_new(Expr, expr->count);
	for (guint i = 0; i < expr->count; i++)
		args[i] = rename_part(calc, expr->args[i], u, t);
	return algebra_like(calc, expr, args);
}

/* x in terms of t = u, where u is a line, a root of one or its logarithm; else NULL. */
static Expr solve(Calc *calc, Expr u, Expr t)
{
	Polynomial line;

	if (expr_calls(u, "ln"))
		return solve(calc, u->args[0], algebra_formula(calc, "exp(u)", t, NULL));
	if (u->kind == EXPR_POWER && u->args[1]->kind == EXPR_NUMBER &&
	    !expr_is_whole(u->args[1]) && mpz_cmp_ui(mpq_numref(u->args[1]->number), 1) == 0)
		return solve(calc, u->args[0], algebra_formula(calc, "u^(1/v)", t, u->args[1]));
	if (!is_linear(calc, u, &line))
		return NULL;
	return algebra_divide(calc, algebra_subtract(calc, t, line.at[0]), line.at[1]);
}

/* With `invert`, what is left of x is expressed by u too. */
static Expr substitute(Search *search, Expr f, Expr u, bool invert)
{
	Calc *calc = search->calc;
	Expr t = expr_symbol(calc, EXPR_PARAMETER, "#"), slope = derivative_of(calc, u), g, x;

	if (expr_is(slope, 0))
		return NULL;
	g = rename_part(calc, algebra_divide(calc, f, slope), u, t);
	if (expr_varies(g) && invert) {
		x = solve(calc, u, t);
		g = x ? algebra_replace(calc, g, search->x, x) : g;
	} else if (invert) {
		return NULL;
	} else if (expr_varies(g) && expr_holds(slope, EXPR_SUM)) {
		g = reshape_factor(calc, g);
	}
	g = expr_varies(g) ? NULL : integrate(search, algebra_replace(calc, g, t, search->x));
	return g ? algebra_replace(calc, g, search->x, u) : NULL;
}

/* Tries each part of `within`, outer ones first. */
static Expr substitute_within(Search *search, Expr f, Expr within, bool invert)
{
	Expr result = NULL;

	for (guint i = 0; !result && i < within->count && may_go_on(search); i++) {
		Expr u = within->args[i];

		if (!expr_varies(u) || u->kind == EXPR_VARIABLE)
			continue;
		/* The u of 1/u serves as well, and gives ln(u) rather than -ln(1/u). */
		if (u->kind != EXPR_POWER || !expr_is(u->args[1], -1) || u->args[0]->count == 0)
			result = substitute(search, f, u, invert);
		result = result ? result : substitute_within(search, f, u, invert);
	}
	return result;
}

static Expr by_substitution(Search *search, Expr f)
{
	Expr result = substitute_within(search, f, f, false);

	if (result || f->kind != EXPR_PRODUCT)
		return result;
	/* x/(1+x^4) holds no x^2 that the search could find. */
	for (long power = 2; !result && power <= 3; power++)
		result =
			substitute(search, f, algebra_raise(search->calc, search->x, power), false);
	return result;
}

static Expr by_inverse_substitution(Search *search, Expr f)
{
	return substitute_within(search, f, f, true);
}

static Expr by_trigonometry(Search *search, Expr f)
{
	Calc *calc = search->calc;
	Expr u, g = trigonometry_substitute(calc, f, search->x, &u);

	if (!g) {
		g = trigonometry_linearise(calc, f);
		return g ? integrate(search, g) : NULL;
	}
	g = integrate(search, g);
	if (!g)
		return NULL;
	/* atan(tan(x)) differs from x only by steps, which an antiderivative must not have. */
	return algebra_replace(calc, expr_replace(calc, g, search->x, u),
			       algebra_formula(calc, "atan(tan(u))", search->x, NULL), search->x);
}

static Expr by_expanding(Search *search, Expr f)
{
	return integrate(search, expand_products(search->calc, f));
}

static Expr by_exponentials(Search *search, Expr f)
{
	return integrate(search, trigonometry_spell_out(search->calc, f));
}

static Expr parts(Search *search, Expr f, Expr u)
{
	Calc *calc = search->calc;
	Expr v = integrate(search, algebra_divide(calc, f, u));
	Expr rest = v ? integrate(search, algebra_multiply(calc, v, derivative_of(calc, u))) : NULL;

	return rest ? algebra_subtract(calc, algebra_multiply(calc, u, v), rest) : NULL;
}

/* Differentiates a logarithm or an inverse function if there is one, else a power of x. */
static Expr by_parts(Search *search, Expr f)
{
	guint count;
	const Expr *factors = algebra_parts(&f, EXPR_PRODUCT, &count);
	Expr chosen = NULL, result;

	for (guint i = 0; i < count; i++) {
		Expr base = algebra_base(factors[i]);

		if (expr_small_integer(algebra_exponent(search->calc, factors[i]), 12) < 1)
			continue;
		if (base->kind == EXPR_CALL && base->function->tamed_by_derivative)
			return parts(search, f, factors[i]);
		if (base->kind == EXPR_VARIABLE)
			chosen = factors[i];
	}
	if (!chosen || !(expr_holds(f, EXPR_CALL) || expr_holds(f, EXPR_POWER)))
		return NULL;
	/* x^2*exp(-x^2) needs one x left for the substitution. */
	result = chosen->count && algebra_base(factors[count - 1])->kind == EXPR_E &&
				 expr_holds(factors[count - 1]->args[1], EXPR_POWER)
			 ? parts(search, f, algebra_divide(search->calc, chosen, search->x))
			 : NULL;
	return result ? result : parts(search, f, chosen);
}

static Expr by_methods(Search *search, Expr f)
{
	static Method *const methods[] = {
		by_table,	 by_heart,	  by_error_function,
		by_returning,	 by_substitution, by_fractions,
		by_trigonometry, by_expanding,	  by_inverse_substitution,
		by_parts,	 by_exponentials,
	};
	Expr result = NULL;

	for (guint i = 0; i < search->path->len; i++) {
		if (expr_equal(search->path->pdata[i], f))
			return NULL;
	}
	if (f->size > MAX_SIZE || search->path->len > MAX_DEPTH)
		return NULL;
	exprs_add(search->path, f);
	for (guint i = 0; !result && i < G_N_ELEMENTS(methods); i++) {
		if (may_go_on(search))
			result = methods[i](search, f);
		search->attempts += i == 0 && !result;
	}
	g_ptr_array_remove_index(search->path, search->path->len - 1);
	return result;
}

static Expr integrate_terms(Search *search, Expr sum)
{
	g_autofree Expr *terms = g_new(Expr, sum->count);

	for (guint i = 0; i < sum->count; i++) {
		terms[i] = integrate(search, sum->args[i]);
		if (!terms[i])
			return NULL;
	}
	return algebra_sum(search->calc, terms, sum->count);
}

static Expr integrate(Search *search, Expr f)
{
	Calc *calc = search->calc;
	Expr constant = expr_integer(calc, 1), varying = constant, result;
	guint count;
	const Expr *factors = algebra_parts(&f, EXPR_PRODUCT, &count);

	for (guint i = 0; i < count; i++) {
		Expr *side = expr_varies(factors[i]) ? &varying : &constant;

		*side = algebra_multiply(calc, *side, factors[i]);
	}
	if (!expr_varies(varying))
		result = algebra_multiply(calc, varying, search->x);
	else if (varying->kind == EXPR_SUM)
		result = integrate_terms(search, varying);
	else
		result = by_methods(search, varying);
	return result ? algebra_multiply(calc, constant, result) : NULL;
}

bool antiderivative_check(Calc *calc, Expr f, Expr candidate, const double *points, guint count)
{
	g_auto(Real) x = real_new(FIRST_PRECISION);
	g_auto(Real) wanted = real_new(FIRST_PRECISION);
	g_auto(Real) found = real_new(FIRST_PRECISION);
	Evaluation evaluation = { .calc = calc, .variable = &x };
	Expr slope = expr_with_sample_parameters(calc, derivative_of(calc, candidate));
	guint agreed = 0;

	f = expr_with_sample_parameters(calc, f);
	candidate = expr_with_sample_parameters(calc, candidate);
	for (guint i = 0; i < count; i++) {
		RealFault fault;

		real_set_double(&x, points[i]);
		if (evaluate_once(&evaluation, f, &wanted))
			continue;
		fault = evaluate_once(&evaluation, candidate, &found);
		fault = fault ? fault : evaluate_once(&evaluation, slope, &found);
		if (fault == FAULT_UNSURE)
			continue;
		if (fault || mpfr_less_p(found.high, wanted.low) ||
		    mpfr_less_p(wanted.high, found.low))
			return false;
		agreed += real_is_sharp(&found, 40) && real_is_sharp(&wanted, 40);
	}
	return agreed >= 3;
}

static Expr without_constant(Calc *calc, Expr expr)
{
	return expr_varies(expr) ? expr : expr_integer(calc, 0);
}

Expr antiderivative_of(Calc *calc, Expr f, Expr x)
{
	static const double points[] = { 0.0137, 0.113,	 0.291, 0.83,  1.37,  2.09,    4.7,
					 13.3,	 1234.7, 1.1e6, 2.3e6, 3.7e6, -0.0137, -0.113,
					 -0.291, -0.83,	 -1.37, -2.09, -4.7,  -13.3,   -1234.7 };
	g_autoptr(GPtrArray) path = g_ptr_array_new();
	Search search = { .calc = calc, .x = x, .path = path };
	Expr simple = algebra_simplify(calc, f), result;

	if (derivative_obstacle(simple))
		return NULL;
	result = integrate(&search, simple);
	if (!result)
		result = integrate(&search, reshape_shorten(calc, simple));
	if (!result)
		return NULL;
	if (result->kind == EXPR_SUM)
		result = algebra_map(calc, result, without_constant);
	result = reshape_shorten(calc, result);
	return antiderivative_check(calc, f, result, points, G_N_ELEMENTS(points)) ? result : NULL;
}
