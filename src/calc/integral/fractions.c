#include "calc/integral/fractions.h"

#include "calc/algebra/algebra.h"
#include "calc/algebra/expand.h"
#include "calc/algebra/polynomial.h"
#include "calc/expression/evaluate.h"
#include "calc/expression/functions.h"

/* A choice of form by sign is harmless with letters: the other form has no value where it fails. */
static bool is_positive(Calc *calc, Expr constant)
{
	return evaluate_sign(calc, expr_with_sample_parameters(calc, constant)) > 0;
}

/* With p = x^2 + 2*shift*x + c, the integral of 1/p^power. */
static Expr reciprocal_quadratic(Calc *calc, const Polynomial *p, long power, Expr x)
{
	Expr shift = algebra_scale(calc, p->at[1], 1, 2), u = algebra_add(calc, x, shift);
	Expr rest = expand_products(calc, algebra_formula(calc, "u-v^2", p->at[0], shift));
	Expr lower, own;

	if (expr_is(rest, 0))
		return algebra_scale(calc, algebra_raise(calc, u, 1 - 2 * power), -1,
				     2 * power - 1);
	if (power == 1) {
		bool round = is_positive(calc, rest);
		Expr root = algebra_formula(calc, round ? "sqrt(u)" : "sqrt(-u)", rest, NULL);

		/* Both forms are even in the root, so that its sign is of no account. */
		return algebra_formula(calc, round ? "atan(u/v)/v" : "ln(abs((u-v)/(u+v)))/(2*v)",
				       u, expr_calls(root, "abs") ? root->args[0] : root);
	}
	own = algebra_multiply(calc, u,
			       algebra_raise(calc, polynomial_write(calc, p, x), 1 - power));
	lower = algebra_scale(calc, reciprocal_quadratic(calc, p, power - 1, x), 2 * power - 3, 1);
	return algebra_divide(calc, algebra_add(calc, own, lower),
			      algebra_scale(calc, rest, 2 * power - 2, 1));
}

/* The integral of top/p^power, for a monic `p` of a higher degree than `top`. */
static Expr integrate_simple(Calc *calc, const Polynomial *top, const Polynomial *p, long power,
			     Expr x)
{
	Expr base = polynomial_write(calc, p, x), direct, slope, rest;
	Expr constant = polynomial_coefficient(calc, top, 0);

	if (power > 1)
		direct = algebra_scale(calc, algebra_raise(calc, base, 1 - power), -1, power - 1);
	else if (p->degree == 2 && !expr_has_letters(p->at[0]) && !expr_has_letters(p->at[1]) &&
		 is_positive(calc, algebra_formula(calc, "4*u-v^2", p->at[0], p->at[1])))
		direct = algebra_formula(calc, "ln(u)", base, NULL);
	else
		direct = algebra_formula(calc, "ln(abs(u))", base, NULL);
	if (p->degree == 1)
		return algebra_multiply(calc, constant, direct);
	slope = algebra_scale(calc, polynomial_coefficient(calc, top, 1), 1, 2);
	rest = algebra_subtract(calc, constant, algebra_multiply(calc, slope, p->at[1]));
	return algebra_add(calc, algebra_multiply(calc, slope, direct),
			   algebra_multiply(calc, rest, reciprocal_quadratic(calc, p, power, x)));
}

/* top/other modulo `p`, which is monic, linear or quadratic, and shares no root with `other`. */
static Polynomial divide_modulo(Calc *calc, Polynomial top, Polynomial other, const Polynomial *p)
{
	Polynomial result = { .degree = -1 };

	polynomial_divide(calc, &other, p);
	polynomial_divide(calc, &top, p);
	if (other.degree == 1) {
		/* Times its conjugate, the divisor is a constant. */
		Expr negated = algebra_scale(calc, other.at[1], -1, 1);
		Polynomial conjugate = { 1,
					 { algebra_add(calc, other.at[0],
						       algebra_multiply(calc, negated, p->at[1])),
					   negated } };

		polynomial_multiply(calc, &top, &conjugate);
		polynomial_multiply(calc, &other, &conjugate);
		polynomial_divide(calc, &other, p);
		polynomial_divide(calc, &top, p);
	}
	if (other.degree == 0)
		polynomial_add(calc, &result, &top, algebra_raise(calc, other.at[0], -1), 0);
	return result;
}

/* Divides `p` by `factor` as often as it goes. */
static long remove_factor(Calc *calc, Polynomial *p, const Polynomial *factor)
{
	for (long times = 0;; times++) {
		Polynomial rest = *p, quotient = polynomial_divide(calc, &rest, factor);

		if (rest.degree >= 0 || quotient.degree < 0)
			return times;
		*p = quotient;
	}
}

/* Splits off the partial fractions with one factor of the denominator, and integrates them. */
static bool peel(Calc *calc, Polynomial *top, Polynomial *bottom, const Polynomial *factor, Expr x,
		 GPtrArray *terms)
{
	long times = remove_factor(calc, bottom, factor);

	for (long power = times; power > 0; power--) {
		Polynomial part = divide_modulo(calc, *top, *bottom, factor);

		exprs_add(terms, integrate_simple(calc, &part, factor, power, x));
		polynomial_multiply(calc, &part, bottom);
		polynomial_add(calc, top, &part, expr_integer(calc, -1), 0);
		*top = polynomial_divide(calc, top, factor);
	}
	return times > 0;
}

/* `bases` gets the polynomials below the bar, which are easier to factor than their product. */
static bool read_fraction(Calc *calc, Expr f, Polynomial *top, Polynomial *bottom, GArray *bases)
{
	guint count;
	const Expr *factors = algebra_parts(&f, EXPR_PRODUCT, &count);

	*top = *bottom = polynomial_constant(expr_integer(calc, 1));
	for (guint i = 0; i < count; i++) {
		bool below = expr_has_minus(algebra_exponent(calc, factors[i]));
		Polynomial part;

		if (!polynomial_read(calc, algebra_raise(calc, factors[i], below ? -1 : 1),
				     &part) ||
		    !polynomial_multiply(calc, below ? bottom : top, &part))
			return false;
		if (below && polynomial_read(calc, algebra_base(factors[i]), &part))
			g_array_append_val(bases, part);
	}
	return bottom->degree > 0;
}

Expr fractions_integrate(Calc *calc, Expr f, Expr x)
{
	g_autoptr(GArray) bases = g_array_new(FALSE, FALSE, sizeof(Polynomial));
	g_autoptr(GPtrArray) terms = g_ptr_array_new();
	Polynomial top, bottom, whole, factor;

	if (!read_fraction(calc, f, &top, &bottom, bases))
		return NULL;
	whole = polynomial_divide(calc, &top, &bottom);
	for (int i = 0; i <= whole.degree; i++)
		exprs_add(terms, algebra_multiply(calc, algebra_scale(calc, whole.at[i], 1, i + 1),
						  algebra_raise(calc, x, i + 1)));
	for (guint i = 0; i < bases->len; i++) {
		Polynomial *base = &g_array_index(bases, Polynomial, i);

		while (base->degree > 0 && polynomial_find_factor(calc, base, &factor) &&
		       remove_factor(calc, base, &factor))
			peel(calc, &top, &bottom, &factor, x, terms);
	}
	return bottom.degree > 0 ? NULL : algebra_sum(calc, exprs_of(terms), terms->len);
}

/* The integral of 1/sqrt(q). */
static Expr reciprocal_root(Calc *calc, const Polynomial *q, Expr root, Expr x)
{
	Expr a = q->at[2], shift = algebra_formula(calc, "u/(2*v)", q->at[1], a);
	Expr u = algebra_add(calc, x, shift);
	Expr rest = algebra_formula(calc, "v^2-u", algebra_divide(calc, q->at[0], a), shift);

	if (!is_positive(calc, a))
		return algebra_formula(calc, "u/sqrt(-v)",
				       algebra_formula(calc, "asin(u/sqrt(v))", u, rest), a);
	if (!is_positive(calc, rest))
		return algebra_formula(calc, "u/sqrt(v)",
				       algebra_formula(calc, "asinh(u/sqrt(-v))", u, rest), a);
	u = algebra_add(calc, root, algebra_formula(calc, "u*sqrt(v)", u, a));
	return algebra_formula(calc, "ln(abs(u))/sqrt(v)", u, a);
}

/* The integral of p/sqrt(q): each derivative of x^(n-1)*sqrt(q) takes the top term off `p`. */
static Expr reduce_over_root(Calc *calc, Polynomial p, const Polynomial *q, Expr root, Expr x)
{
	Expr outside = expr_integer(calc, 0);

	while (p.degree > 0) {
		int n = p.degree--;
		Expr amount = algebra_divide(calc, p.at[n], algebra_scale(calc, q->at[2], n, 1));
		Polynomial below = polynomial_constant(algebra_scale(calc, q->at[1], 1 - 2 * n, 2));
		Polynomial lowest = polynomial_constant(algebra_scale(calc, q->at[0], 1 - n, 1));

		outside =
			algebra_add(calc, outside,
				    algebra_multiply(calc, amount, algebra_raise(calc, x, n - 1)));
		polynomial_add(calc, &p, &below, amount, n - 1);
		if (n > 1)
			polynomial_add(calc, &p, &lowest, amount, n - 2);
	}
	return algebra_add(calc, algebra_multiply(calc, outside, root),
			   algebra_multiply(calc, polynomial_coefficient(calc, &p, 0),
					    reciprocal_root(calc, q, root, x)));
}

Expr fractions_integrate_root(Calc *calc, Expr f, Expr x)
{
	guint count;
	const Expr *factors = algebra_parts(&f, EXPR_PRODUCT, &count);

	for (guint i = 0; i < count; i++) {
		Expr base = algebra_base(factors[i]), root;
		Polynomial p, q;

		if (factors[i]->kind != EXPR_POWER || expr_is_whole(factors[i]->args[1]) ||
		    !polynomial_read(calc, base, &q) || q.degree != 2)
			continue;
		root = algebra_power(calc, base, expr_fraction(calc, 1, 2));
		if (polynomial_read(calc, algebra_multiply(calc, f, root), &p))
			return reduce_over_root(calc, p, &q, root, x);
		if (expr_is(q.at[1], 0) && expr_equal(f, algebra_raise(calc, root, -3)))
			return algebra_divide(calc, x, algebra_multiply(calc, q.at[0], root));
	}
	return NULL;
}
