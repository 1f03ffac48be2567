#include "calc/algebra/algebra.h"

#include <math.h>

#include "calc/expression/evaluate.h"
#include "calc/expression/functions.h"
#include "calc/expression/parse.h"

#define MAX_FOLDED_BITS 4096 /* 2^100000 is better left as it is */

/* A term as `amount` times `core`, or a factor as `core` to the power of `amount`. */
typedef struct {
	Expr core, amount;
	double degree;
} Part;

static int compare_parts(const void *first, const void *second)
{
	const Part *a = first, *b = second;

	if (a->degree != b->degree)
		return a->degree < b->degree ? 1 : -1;
	return expr_compare(a->core, b->core);
}

/* Orders terms as people write them: falling powers, then constants. */
static double degree_of(Expr expr)
{
	double degree = 0;

	if (!expr_varies(expr))
		return expr->kind == EXPR_NUMBER ? -2e9 : -1e9;
	if (expr->kind == EXPR_POWER && expr->args[1]->kind == EXPR_NUMBER &&
	    expr->args[0]->kind == EXPR_VARIABLE)
		return CLAMP(mpq_get_d(expr->args[1]->number), -1e6, 1e6);
	for (guint i = 0; expr->kind == EXPR_PRODUCT && i < expr->count; i++)
		degree += expr_varies(expr->args[i]) ? degree_of(expr->args[i]) : 0;
	return degree + (expr->kind == EXPR_VARIABLE);
}

static Expr combine(Calc *calc, void (*operation)(mpq_ptr, mpq_srcptr, mpq_srcptr), Expr a, Expr b)
{
	g_auto(Ratio) result = ratio_new();

	operation(&result, a->number, b->number);
	return calc_proceed(calc) ? expr_number(calc, &result) : a;
}

static void collect_terms(Calc *calc, GArray *parts, Expr term, Expr scale)
{
	Part part = { term, scale };

	if (term->kind == EXPR_NUMBER) {
		part = (Part){ expr_integer(calc, 1), algebra_multiply(calc, term, scale) };
	} else if (term->kind == EXPR_PRODUCT && term->args[0]->kind == EXPR_NUMBER) {
		part.amount = algebra_multiply(calc, term->args[0], scale);
		part.core = expr_list(calc, EXPR_PRODUCT, term->args + 1, term->count - 1);
	}
	if (part.core->kind != EXPR_SUM) {
		part.degree = degree_of(part.core);
		g_array_append_val(parts, part);
		return;
	}
	for (guint i = 0; i < part.core->count; i++)
		collect_terms(calc, parts, part.core->args[i], part.amount);
}

/* Sorts the parts, and adds up the amounts of those with the same core. */
static void merge_parts(Calc *calc, GArray *list)
{
	Part *parts = (Part *)list->data;
	guint kept = 0;

	g_array_sort(list, compare_parts);
	for (guint i = 0; i < list->len; i++) {
		if (kept && expr_equal(parts[kept - 1].core, parts[i].core))
			parts[kept - 1].amount =
				algebra_add(calc, parts[kept - 1].amount, parts[i].amount);
		else
			parts[kept++] = parts[i];
	}
	g_array_set_size(list, kept);
}

Expr algebra_sum(Calc *calc, const Expr *terms, guint count)
{
	g_autoptr(GArray) parts = g_array_sized_new(FALSE, FALSE, sizeof(Part), count);
	g_autoptr(GPtrArray) kept = g_ptr_array_sized_new(count);
	Expr one = expr_integer(calc, 1);

	for (guint i = 0; i < count && calc_proceed(calc); i++)
		collect_terms(calc, parts, terms[i], one);
	merge_parts(calc, parts);
	for (guint i = 0; i < parts->len; i++) {
		const Part *part = &g_array_index(parts, Part, i);

		if (!expr_is(part->amount, 0))
			exprs_add(kept, algebra_multiply(calc, part->amount, part->core));
	}
	return expr_list(calc, EXPR_SUM, exprs_of(kept), kept->len);
}

static void collect_factors(Calc *calc, GArray *parts, Expr factor, Expr *coefficient)
{
	if (factor->kind == EXPR_NUMBER) {
		*coefficient = algebra_multiply(calc, *coefficient, factor);
	} else if (factor->kind == EXPR_PRODUCT) {
		for (guint i = 0; i < factor->count; i++)
			collect_factors(calc, parts, factor->args[i], coefficient);
	} else {
		Part part = { algebra_base(factor), algebra_exponent(calc, factor) };

		g_array_append_val(parts, part);
	}
}

Expr algebra_product(Calc *calc, const Expr *factors, guint count)
{
	g_autoptr(GArray) parts = g_array_sized_new(FALSE, FALSE, sizeof(Part), count);
	g_autoptr(GPtrArray) kept = g_ptr_array_sized_new(count + 1);
	Expr coefficient = expr_integer(calc, 1);
	bool settled = true;

	for (guint i = 0; i < count && calc_proceed(calc); i++)
		collect_factors(calc, parts, factors[i], &coefficient);
	if (expr_is(coefficient, 0))
		return coefficient;
	merge_parts(calc, parts);
	if (!expr_is(coefficient, 1))
		exprs_add(kept, coefficient);
	for (guint i = 0; i < parts->len; i++) {
		const Part *part = &g_array_index(parts, Part, i);
		Expr power = algebra_power(calc, part->core, part->amount);

		/* sqrt(2)*sqrt(2) has become a number, which belongs elsewhere. */
		settled &= power->kind != EXPR_NUMBER && power->kind != EXPR_PRODUCT &&
			   expr_equal(algebra_base(power), part->core);
		exprs_add(kept, power);
	}
	if (!settled && calc_proceed(calc))
		return algebra_product(calc, exprs_of(kept), kept->len);
	return expr_list(calc, EXPR_PRODUCT, exprs_of(kept), kept->len);
}

/* The number that a constant is exactly, if that can be shown and is short; else NULL. */
static Expr fold(Calc *calc, Expr expr)
{
	g_auto(Real) value = real_new(64);

	if (expr_has_letters(expr) || evaluate_once(&(Evaluation){ .calc = calc }, expr, &value) ||
	    !value.exact || ratio_bits(value.ratio) > MAX_FOLDED_BITS)
		return NULL;
	return expr_number(calc, value.ratio);
}

static bool is_even(Expr exponent)
{
	return exponent->kind == EXPR_NUMBER && mpz_even_p(mpq_numref(exponent->number));
}

/* Leaves under a square root only a whole number without small square factors. */
static Expr square_root(Calc *calc, Expr base, Expr exponent)
{
	g_auto(Ratio) inside = ratio_new();
	g_auto(Ratio) outside = ratio_new();
	Expr half = expr_fraction(calc, 1, 2), root;

	mpz_mul(mpq_numref(&inside), mpq_numref(base->number), mpq_denref(base->number));
	mpq_set_ui(&outside, 1, 1);
	for (gulong factor = 2; factor < 100; factor++) {
		while (mpz_divisible_ui_p(mpq_numref(&inside), factor * factor)) {
			mpz_divexact_ui(mpq_numref(&inside), mpq_numref(&inside), factor * factor);
			mpz_mul_ui(mpq_numref(&outside), mpq_numref(&outside), factor);
		}
	}
	mpq_set_den(&outside, mpq_denref(base->number));
	mpq_canonicalize(&outside);
	root = expr_pair(calc, EXPR_POWER, expr_number(calc, &inside), half);
	if (expr_equal(root->args[0], base) && expr_equal(exponent, half))
		return root;
	return algebra_product(
		calc,
		(Expr[]){ expr_number(calc, &outside), root,
			  algebra_power(calc, base, algebra_subtract(calc, exponent, half)) },
		3);
}

static Expr power_of_number(Calc *calc, Expr base, Expr exponent)
{
	Expr power = expr_pair(calc, EXPR_POWER, base, exponent), folded = fold(calc, power);

	if (folded || expr_is(base, 1))
		return folded ? folded : base;
	if (exponent->kind == EXPR_NUMBER && mpz_cmp_ui(mpq_denref(exponent->number), 2) == 0 &&
	    mpq_sgn(base->number) > 0 && ratio_bits(base->number) < 256)
		return square_root(calc, base, exponent);
	return power;
}

static Expr power_of_power(Calc *calc, Expr power, Expr exponent)
{
	Expr base = power->args[0], inner = power->args[1];

	if (!expr_is_whole(exponent) && !algebra_is_nonnegative(calc, base)) {
		if (inner->kind != EXPR_NUMBER || exponent->kind != EXPR_NUMBER)
			return expr_pair(calc, EXPR_POWER, power, exponent);
		if (is_even(inner))
			base = algebra_call(calc, function_named("abs"), &base, 1);
	}
	return algebra_power(calc, base, algebra_multiply(calc, inner, exponent));
}

/* A root may be taken factor by factor only of factors that are not negative. */
static Expr power_of_product(Calc *calc, Expr product, Expr exponent)
{
	g_autoptr(GPtrArray) outside = g_ptr_array_new();
	g_autoptr(GPtrArray) inside = g_ptr_array_new();

	for (guint i = 0; i < product->count; i++) {
		Expr factor = product->args[i];

		if (expr_is_whole(exponent) || (!expr_varies(exponent) && !expr_varies(factor) &&
						algebra_is_nonnegative(calc, factor)))
			exprs_add(outside, algebra_power(calc, factor, exponent));
		else
			exprs_add(inside, factor);
	}
	if (outside->len == 0)
		return expr_pair(calc, EXPR_POWER, product, exponent);
	exprs_add(outside,
		  algebra_power(calc, expr_list(calc, EXPR_PRODUCT, exprs_of(inside), inside->len),
				exponent));
	return algebra_product(calc, exprs_of(outside), outside->len);
}

Expr algebra_power(Calc *calc, Expr base, Expr exponent)
{
	Expr last = exponent->kind == EXPR_PRODUCT ? exponent->args[exponent->count - 1] : exponent;

	if (expr_is(exponent, 1) || calc->error)
		return base;
	if (expr_is(exponent, 0))
		return expr_integer(calc, 1);
	if (base->kind == EXPR_NUMBER)
		return power_of_number(calc, base, exponent);
	if (base->kind == EXPR_POWER)
		return power_of_power(calc, base, exponent);
	if (base->kind == EXPR_PRODUCT)
		return power_of_product(calc, base, exponent);
	if (expr_calls(base, "abs") && is_even(exponent))
		return algebra_power(calc, base->args[0], exponent);
	if (base->kind == EXPR_E && expr_calls(last, "ln"))
		return algebra_power(calc, last->args[0], algebra_divide(calc, exponent, last));
	return expr_pair(calc, EXPR_POWER, base, exponent);
}

bool algebra_is_nonnegative(Calc *calc, Expr expr)
{
	if (!expr_has_letters(expr))
		return evaluate_sign(calc, expr) > 0;
	if (expr->kind == EXPR_POWER)
		return is_even(expr->args[1]) || algebra_is_nonnegative(calc, expr->args[0]) ||
		       (expr->args[1]->kind == EXPR_NUMBER &&
			mpz_even_p(mpq_denref(expr->args[1]->number)));
	if (expr->kind != EXPR_SUM && expr->kind != EXPR_PRODUCT)
		return expr_calls(expr, "abs") || expr_calls(expr, "cosh");
	for (guint i = 0; i < expr->count; i++) {
		if (!algebra_is_nonnegative(calc, expr->args[i]))
			return false;
	}
	return true;
}

/* asin, acos and atan of 0, 1/2 and 1 are mostly twelfths of pi. */
static Expr round_angle(Calc *calc, Expr call)
{
	Expr arg = call->args[0];
	double twelfths;

	if (!call->function->gives_angle || !call->function->quick || arg->kind != EXPR_NUMBER ||
	    ratio_bits(arg->number) > 2)
		return call;
	twelfths = call->function->quick(mpq_get_d(arg->number)) * 12 / G_PI;
	if (!(fabs(twelfths - round(twelfths)) < 1e-9))
		return call;
	return algebra_scale(calc, expr_constant(calc, EXPR_PI), lround(twelfths), 12);
}

/* In terms of abs, min and max need no calculus of their own. */
static Expr spell_out_extreme(Calc *calc, Expr call)
{
	const char *formula = expr_calls(call, "max") ? "(u+v+abs(u-v))/2" : "(u+v-abs(u-v))/2";
	Expr result = call->args[0];

	for (guint i = 1; i < call->count; i++)
		result = algebra_formula(calc, formula, result, call->args[i]);
	return result;
}

Expr algebra_call(Calc *calc, const Function *function, const Expr *args, guint count)
{
	Expr call = expr_call(calc, function, args, count), folded = fold(calc, call), u = args[0];

	if (folded || calc->error)
		return folded ? folded : call;
	if (expr_calls(call, "log"))
		return algebra_formula(calc, "ln(u)/ln(v)", u, args[1]);
	if (expr_calls(call, "min") || expr_calls(call, "max"))
		return spell_out_extreme(calc, call);
	if (expr_calls(call, "ln") && algebra_base(u)->kind == EXPR_E)
		return algebra_exponent(calc, u);
	if (expr_calls(call, "abs") && algebra_is_nonnegative(calc, u))
		return u;
	if (function->parity && expr_has_minus(u)) {
		u = algebra_scale(calc, u, -1, 1);
		return algebra_scale(calc, algebra_call(calc, function, &u, 1), function->parity,
				     1);
	}
	return round_angle(calc, call);
}

Expr algebra_like(Calc *calc, Expr model, const Expr *args)
{
	if (model->kind == EXPR_SUM)
		return algebra_sum(calc, args, model->count);
	if (model->kind == EXPR_PRODUCT)
		return algebra_product(calc, args, model->count);
	if (model->kind == EXPR_POWER)
		return algebra_power(calc, args[0], args[1]);
	return algebra_call(calc, model->function, args, model->count);
}

Expr algebra_map(Calc *calc, Expr model, Expr (*change)(Calc *, Expr))
{
	g_autofree Expr *args = NULL;

	if (model->count == 0 || !calc_proceed(calc))
		return model;
	args = g_new(Expr, model->count);
	for (guint i = 0; i < model->count; i++)
		args[i] = change(calc, model->args[i]);
	return algebra_like(calc, model, args);
}

Expr algebra_simplify(Calc *calc, Expr expr)
{
	return algebra_map(calc, expr, algebra_simplify);
}

Expr algebra_add(Calc *calc, Expr a, Expr b)
{
	if (a->kind == EXPR_NUMBER && b->kind == EXPR_NUMBER)
		return combine(calc, mpq_add, a, b);
	return algebra_sum(calc, (Expr[]){ a, b }, 2);
}

Expr algebra_subtract(Calc *calc, Expr a, Expr b)
{
	return algebra_add(calc, a, algebra_scale(calc, b, -1, 1));
}

Expr algebra_multiply(Calc *calc, Expr a, Expr b)
{
	if (expr_is(a, 1) || expr_is(b, 1))
		return expr_is(a, 1) ? b : a;
	if (a->kind == EXPR_NUMBER && b->kind == EXPR_NUMBER)
		return combine(calc, mpq_mul, a, b);
	return algebra_product(calc, (Expr[]){ a, b }, 2);
}

Expr algebra_divide(Calc *calc, Expr a, Expr b)
{
	if (a->kind == EXPR_NUMBER && b->kind == EXPR_NUMBER && !expr_is(b, 0))
		return combine(calc, mpq_div, a, b);
	return algebra_multiply(calc, a, algebra_raise(calc, b, -1));
}

Expr algebra_scale(Calc *calc, Expr expr, long numerator, gulong denominator)
{
	return algebra_multiply(calc, expr_fraction(calc, numerator, denominator), expr);
}

Expr algebra_raise(Calc *calc, Expr base, long exponent)
{
	return algebra_power(calc, base, expr_integer(calc, exponent));
}

Expr algebra_replace(Calc *calc, Expr expr, Expr old, Expr new)
{
	return algebra_simplify(calc, expr_replace(calc, expr, old, new));
}

Expr algebra_formula(Calc *calc, const char *formula, Expr u, Expr v)
{
	return algebra_simplify(calc, parse_formula(calc, formula, u, v));
}
