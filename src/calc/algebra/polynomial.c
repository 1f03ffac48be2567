#include "calc/algebra/polynomial.h"

#include <complex.h>
#include <math.h>

#include "calc/algebra/algebra.h"
#include "calc/algebra/expand.h"

Polynomial polynomial_constant(Expr value)
{
	return (Polynomial){ expr_is(value, 0) ? -1 : 0, { value } };
}

Expr polynomial_coefficient(Calc *calc, const Polynomial *p, int power)
{
	return power <= p->degree ? p->at[power] : expr_integer(calc, 0);
}

bool polynomial_add(Calc *calc, Polynomial *p, const Polynomial *q, Expr factor, int shift)
{
	if (q->degree + shift > POLYNOMIAL_MAX_DEGREE)
		return false;
	while (p->degree < q->degree + shift)
		p->at[++p->degree] = expr_integer(calc, 0);
	for (int i = 0; i <= q->degree; i++) {
		Expr term = algebra_multiply(calc, factor, q->at[i]);

		p->at[i + shift] = algebra_add(calc, p->at[i + shift],
					       term->count ? expand_products(calc, term) : term);
	}
	while (p->degree >= 0 && expr_is(p->at[p->degree], 0))
		p->degree--;
	return calc_proceed(calc);
}

bool polynomial_multiply(Calc *calc, Polynomial *p, const Polynomial *q)
{
	Polynomial product = { .degree = -1 };

	for (int i = 0; i <= q->degree; i++) {
		if (!polynomial_add(calc, &product, p, q->at[i], i))
			return false;
	}
	*p = product;
	return true;
}

bool polynomial_read(Calc *calc, Expr expr, Polynomial *result)
{
	bool power = expr->kind == EXPR_POWER;
	long count = power ? expr_small_integer(expr->args[1], POLYNOMIAL_MAX_DEGREE) : expr->count;
	Polynomial part;

	if (!expr_varies(expr)) {
		*result = polynomial_constant(expr);
		return true;
	}
	if (expr->kind == EXPR_VARIABLE) {
		*result = (Polynomial){ 1, { expr_integer(calc, 0), expr_integer(calc, 1) } };
		return true;
	}
	if (expr->kind == EXPR_CALL || count < 1)
		return false;
	*result = polynomial_constant(expr_integer(calc, expr->kind != EXPR_SUM));
	for (long i = 0; i < count; i++) {
		if ((!power || i == 0) && !polynomial_read(calc, expr->args[i], &part))
			return false;
		if (expr->kind == EXPR_SUM
			    ? !polynomial_add(calc, result, &part, expr_integer(calc, 1), 0)
			    : !polynomial_multiply(calc, result, &part))
			return false;
	}
	return true;
}

Expr polynomial_write(Calc *calc, const Polynomial *p, Expr x)
{
	Expr terms[POLYNOMIAL_MAX_DEGREE + 1] = { 0 };

	for (int i = 0; i <= p->degree; i++)
		terms[i] = algebra_multiply(calc, p->at[i], algebra_raise(calc, x, i));
	return algebra_sum(calc, terms, p->degree + 1);
}

Polynomial polynomial_divide(Calc *calc, Polynomial *p, const Polynomial *divisor)
{
	Polynomial quotient = { .degree = -1 }, lower = *divisor;
	Polynomial one = polynomial_constant(expr_integer(calc, 1));

	/* The leading term is dropped, not subtracted: with letters it might not be seen to cancel.
	 */
	lower.degree--;
	while (p->degree >= divisor->degree) {
		int shift = p->degree - divisor->degree;
		Expr factor =
			algebra_divide(calc, p->at[p->degree--], divisor->at[divisor->degree]);

		polynomial_add(calc, &quotient, &one, factor, shift);
		polynomial_add(calc, p, &lower, algebra_scale(calc, factor, -1, 1), shift);
	}
	return quotient;
}

static Expr find_variable(Expr expr)
{
	guint i = 0;

	if (expr->kind == EXPR_VARIABLE)
		return expr;
	while (!expr_varies(expr->args[i]))
		i++;
	return find_variable(expr->args[i]);
}

Expr polynomial_quotient(Calc *calc, Expr above, Expr below)
{
	Polynomial p, divisor, quotient;

	if (!polynomial_read(calc, below, &divisor) || divisor.degree < 1 ||
	    !polynomial_read(calc, above, &p))
		return NULL;
	quotient = polynomial_divide(calc, &p, &divisor);
	return p.degree < 0 ? polynomial_write(calc, &quotient, find_variable(below)) : NULL;
}

/* All complex roots at once, by the iteration of Durand and Kerner. They are only hints. */
static void estimate_roots(const Polynomial *p, double complex *roots)
{
	double monic[POLYNOMIAL_MAX_DEGREE + 1];

	for (int i = 0; i <= p->degree; i++)
		monic[i] = mpq_get_d(p->at[i]->number) / mpq_get_d(p->at[p->degree]->number);
	for (int i = 0; i < p->degree; i++)
		roots[i] = cpow(0.4 + 0.9 * I, i);
	for (int step = 0; step < 200 * p->degree; step++) {
		int i = step % p->degree;
		double complex value = 0, slope = 1;

		for (int j = p->degree; j >= 0; j--)
			value = value * roots[i] + monic[j];
		for (int j = 0; j < p->degree; j++)
			slope *= j == i ? 1 : roots[i] - roots[j];
		if (slope != 0)
			roots[i] -= value / slope;
	}
}

/* By Gauss's lemma, the denominators in a monic factor divide this. 0: it has other constants. */
static double denominator_bound(const Polynomial *p)
{
	g_auto(Ratio) monic = ratio_new();
	g_auto(Integer) bound = integer_new();

	mpz_set_ui(&bound, 1);
	for (int i = p->degree; i >= 0; i--) {
		if (p->at[i]->kind != EXPR_NUMBER)
			return 0;
		mpq_div(&monic, p->at[i]->number, p->at[p->degree]->number);
		mpz_lcm(&bound, &bound, mpq_denref(&monic));
	}
	return mpz_sizeinbase(&bound, 2) < 31 ? mpz_get_d(&bound) : 0;
}

/* Rounds the lower coefficients of `factor` from `guess`, and tries it exactly. */
static bool divides(Calc *calc, const Polynomial *p, const double complex *guess, double bound,
		    Polynomial *factor)
{
	Polynomial rest = *p;

	for (int i = 0; i < factor->degree; i++) {
		double scaled = creal(guess[i]) * bound;

		if (!(fabs(scaled) < 2e9 && cabs(guess[i] * bound - round(scaled)) < 0.2))
			return false;
		factor->at[i] = expr_fraction(calc, lround(scaled), (gulong)bound);
	}
	factor->at[factor->degree] = expr_integer(calc, 1);
	polynomial_divide(calc, &rest, factor);
	return rest.degree < 0;
}

static bool find_rational_factor(Calc *calc, const Polynomial *p, Polynomial *factor)
{
	double complex roots[POLYNOMIAL_MAX_DEGREE];
	double bound = denominator_bound(p);

	if (bound == 0)
		return false;
	estimate_roots(p, roots);
	factor->degree = 1;
	for (int i = 0; i < p->degree; i++) {
		if (divides(calc, p, (double complex[]){ -roots[i] }, bound, factor))
			return true;
	}
	factor->degree = 2;
	for (int i = 0; i < p->degree; i++) {
		for (int j = 0; j < i; j++) {
			double complex guess[] = { roots[i] * roots[j], -roots[i] - roots[j] };

			if (divides(calc, p, guess, bound, factor))
				return true;
		}
	}
	return false;
}

bool polynomial_find_factor(Calc *calc, const Polynomial *p, Polynomial *factor)
{
	if (p->degree > 1 && expr_is(p->at[0], 0)) {
		*factor = (Polynomial){ 1, { p->at[0], expr_integer(calc, 1) } };
		return true;
	}
	if (p->degree > 1 && find_rational_factor(calc, p, factor))
		return true;
	if (p->degree > 2)
		return false;
	factor->degree = p->degree;
	for (int i = 0; i <= p->degree; i++)
		factor->at[i] = algebra_divide(calc, p->at[i], p->at[p->degree]);
	return true;
}
