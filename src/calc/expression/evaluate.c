#include "calc/expression/evaluate.h"

#include "calc/expression/functions.h"
#include "calc/expression/print.h"
#include "calc/number/digits.h"

#define ZERO_PRECISION 2048 /* from here on, what stays within ZERO_BITS of zero is shown as 0 */
#define ZERO_BITS 1700
#define LAST_PRECISION 32768
#define MAX_ARGUMENT_BITS (64L << 20)

static RealFault evaluate_list(Evaluation *evaluation, Expr expr, Real *value)
{
	g_auto(Real) next = real_new(real_precision(value));
	RealFault fault = evaluate_once(evaluation, expr->args[0], value);

	for (guint i = 1; !fault && i < expr->count; i++) {
		fault = evaluate_once(evaluation, expr->args[i], &next);
		if (!fault)
			(expr->kind == EXPR_SUM ? real_add : real_multiply)(value, &next);
	}
	return fault;
}

static RealFault evaluate_power(Evaluation *evaluation, Expr expr, Real *value)
{
	g_auto(Real) exponent = real_new(real_precision(value));
	RealFault fault = evaluate_once(evaluation, expr->args[1], &exponent);

	if (!fault && expr->args[0]->kind == EXPR_E) {
		real_set(value, &exponent);
		real_map(value, mpfr_exp);
		return FAULT_NONE;
	}
	fault = fault ? fault : evaluate_once(evaluation, expr->args[0], value);
	evaluation->odd_root |= !fault && !real_is_whole(&exponent) && mpfr_sgn(value->high) < 0;
	return fault ? fault : real_power(value, &exponent);
}

/* Whether `expr` is a product of pi, once, and exact factors; if so, `factor` is theirs. */
static bool is_multiple_of_pi(Evaluation *evaluation, Expr expr, Real *factor)
{
	g_auto(Real) next = real_new(real_precision(factor));
	guint pis = 0;

	if (expr->kind != EXPR_PRODUCT || !expr_holds(expr, EXPR_PI) || expr_holds(expr, EXPR_CALL))
		return expr->kind == EXPR_PI;
	for (guint i = 0; i < expr->count; i++) {
		if (expr_holds(expr->args[i], EXPR_PI)) {
			if (pis++ || !is_multiple_of_pi(evaluation, expr->args[i], factor))
				return false;
		} else if (evaluate_once(evaluation, expr->args[i], &next) == FAULT_NONE) {
			real_multiply(factor, &next);
		} else {
			return false;
		}
	}
	return factor->exact;
}

/* No interval can show that sin(pi) is 0 or that tan(90°) has no value. */
static bool evaluate_round_angle(Evaluation *evaluation, Expr call, Real *value, RealFault *fault)
{
	enum {
		IRRATIONAL = 3,
		POLE
	};
	/* Twice the value, in steps of 15°, over half a turn. */
	static const signed char sines[12] = { 0, 3, 1, 3, 3, 3, 2, 3, 3, 3, 1, 3 };
	static const signed char tangents[12] = { 0, 3, 3, 2, 3, 3, POLE, 3, 3, -2, 3, 3 };
	bool tangent = expr_calls(call, "tan");
	gulong step;
	int doubled;

	real_set_long(value, 12);
	if (!is_multiple_of_pi(evaluation, call->args[0], value) || !real_is_whole(value))
		return false;
	step = (mpz_fdiv_ui(mpq_numref(value->ratio), 24) + (expr_calls(call, "cos") ? 6 : 0)) % 24;
	doubled = (int)(tangent ? tangents : sines)[step % 12];
	mpq_set_si(value->ratio, step >= 12 && !tangent ? -doubled : doubled, 1);
	mpq_div_2exp(value->ratio, value->ratio, 1);
	real_set_ratio(value, value->ratio);
	*fault = doubled == POLE ? FAULT_DOMAIN : FAULT_NONE;
	return doubled != IRRATIONAL;
}

static RealFault apply(Evaluation *evaluation, const Function *function, const Expr *exprs,
		       guint count, Real *value)
{
	g_autoptr(GArray) args = g_array_sized_new(FALSE, FALSE, sizeof(Real), count);
	RealFault fault = FAULT_NONE;
	gsize bits = 0;

	g_array_set_clear_func(args, (GDestroyNotify)real_clear);
	for (guint i = 0; !fault && i < count; i++) {
		Real arg = real_new(real_precision(value));

		fault = evaluate_once(evaluation, exprs[i], &arg);
		bits += ratio_bits(arg.ratio) + real_precision(value);
		g_array_append_val(args, arg);
		if (bits > MAX_ARGUMENT_BITS)
			fault = FAULT_TOO_LARGE;
	}
	fault = fault ? fault : function_apply(function, (Real *)args->data, count);
	if (!fault)
		real_set(value, (Real *)args->data);
	return fault;
}

static RealFault evaluate_call(Evaluation *evaluation, Expr call, Real *value)
{
	Expr first = call->args[0];
	RealFault fault;

	if (call->function->takes_angle && evaluate_round_angle(evaluation, call, value, &fault))
		return fault;
	if (expr_calls(call, "ln") && first->kind == EXPR_E) {
		real_set_long(value, 1);
		return FAULT_NONE;
	}
	if (expr_calls(call, "ln") && first->kind == EXPR_POWER && first->args[0]->kind == EXPR_E)
		return evaluate_once(evaluation, first->args[1], value);
	fault = apply(evaluation, call->function, call->args, call->count, value);
	/* The remainder of a power that is too large to write out. */
	if (fault == FAULT_UNSURE && !evaluation->culprit && expr_calls(call, "mod") &&
	    first->kind == EXPR_POWER && evaluate_sign(evaluation->calc, first->args[1]) > 0 &&
	    !apply(evaluation, function_named("powmod"),
		   (Expr[]){ first->args[0], first->args[1], call->args[1] }, 3, value))
		return FAULT_NONE;
	return fault;
}

static RealFault evaluate_node(Evaluation *evaluation, Expr expr, Real *value)
{
	switch (expr->kind) {
	case EXPR_NUMBER:
		real_set_ratio(value, expr->number);
		return FAULT_NONE;
	case EXPR_PI:
		real_set_pi(value);
		return FAULT_NONE;
	case EXPR_E:
		real_set_long(value, 1);
		real_map(value, mpfr_exp);
		return FAULT_NONE;
	case EXPR_SUM:
	case EXPR_PRODUCT:
		return evaluate_list(evaluation, expr, value);
	case EXPR_POWER:
		return evaluate_power(evaluation, expr, value);
	case EXPR_CALL:
		return evaluate_call(evaluation, expr, value);
	default:
		if (expr->kind == EXPR_PARAMETER || !evaluation->variable)
			return FAULT_SYMBOL;
		real_set(value, evaluation->variable);
		return FAULT_NONE;
	}
}

RealFault evaluate_once(Evaluation *evaluation, Expr expr, Real *value)
{
	RealFault fault;

	evaluation->culprit = NULL;
	if (!calc_proceed(evaluation->calc))
		return FAULT_STOPPED;
	fault = evaluate_node(evaluation, expr, value);
	if (fault && !evaluation->culprit)
		evaluation->culprit = expr;
	return fault;
}

static bool report(Calc *calc, RealFault fault, Expr culprit)
{
	static const char *const problems[FAULT_STOPPED + 1] = {
		[FAULT_UNSURE] =
			("cannot be settled: it is too large, or lies at or extremely near a "
			 "division by zero, a step or the edge of a domain; simplify it by hand"),
		[FAULT_ZERO_DIVISION] = "is a division by zero; check the divisor",
		[FAULT_DOMAIN] = "is undefined in the real numbers; check its argument",
		[FAULT_NOT_WHOLE] = "needs exact whole numbers; round its arguments",
		[FAULT_TOO_LARGE] = "is too large to compute; work with its logarithm",
		[FAULT_SYMBOL] = "has no value; put a number in its place",
	};
	g_autofree char *text = fault == FAULT_STOPPED ? NULL : print_excerpt(culprit);

	return text && calc_fail(calc, fault == FAULT_TOO_LARGE ? ERR_LIMIT : ERR_INVALID,
				 "'%s' %s", text, problems[fault]);
}

static bool is_tiny(mpfr_srcptr bound)
{
	return mpfr_zero_p(bound) || (mpfr_number_p(bound) && mpfr_get_exp(bound) < -ZERO_BITS);
}

static bool has_overflowed(mpfr_srcptr bound)
{
	return mpfr_regular_p(bound) && mpfr_get_exp(bound) == mpfr_get_emax();
}

bool evaluate(Calc *calc, Expr expr, Real *value)
{
	Evaluation evaluation = { .calc = calc };
	RealFault fault = FAULT_UNSURE;

	for (long bits = FIRST_PRECISION; fault == FAULT_UNSURE && bits <= LAST_PRECISION;
	     bits *= 4) {
		mpfr_set_prec(value->low, bits);
		mpfr_set_prec(value->high, bits);
		fault = evaluate_once(&evaluation, expr, value);
		if (fault)
			continue;
		if (evaluation.odd_root)
			calc_note(calc, "an odd root of a negative number is the real one");
		if (real_is_sharp(value, DIGITS_SURE_BITS) ||
		    (bits >= ZERO_PRECISION && real_may_be_zero(value) && is_tiny(value->low) &&
		     is_tiny(value->high)))
			return true;
		fault = has_overflowed(value->low) || has_overflowed(value->high) ? FAULT_TOO_LARGE
										  : FAULT_UNSURE;
	}
	return report(calc, fault, evaluation.culprit ? evaluation.culprit : expr);
}

int evaluate_sign(Calc *calc, Expr expr)
{
	g_auto(Real) value = real_new(FIRST_PRECISION);

	if (expr_has_letters(expr) || evaluate_once(&(Evaluation){ .calc = calc }, expr, &value) ||
	    real_may_be_zero(&value))
		return 0;
	return mpfr_sgn(value.low) > 0 ? 1 : -1;
}
