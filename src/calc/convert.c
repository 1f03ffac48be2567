#include "calc/convert.h"

#include "base/text.h"
#include "calc/algebra/algebra.h"
#include "calc/expression/evaluate.h"
#include "calc/expression/parse.h"
#include "calc/number/digits.h"
#include "calc/unit.h"

#define ROUGH_DIGITS 6
#define MAX_EXACT_DIGITS 26

static Expr convert_temperature(Calc *calc, Expr scaled, const Unit *from, const Unit *to)
{
	Expr from_zero = parse_formula(calc, from->only->zero, NULL, NULL);
	Expr to_zero = parse_formula(calc, to->only->zero, NULL, NULL);
	Expr kelvin = parse_formula(calc, "u+v", scaled, from_zero);

	if (evaluate_sign(calc, kelvin) < 0)
		calc_fail(calc, ERR_INVALID,
			  "that is below absolute zero; for a difference of "
			  "temperatures use delta_C or delta_F");
	if (!expr_equal(from_zero, to_zero))
		calc_note(calc, "a temperature; for a difference use delta_C or delta_F");
	return parse_formula(calc, "u-v", kelvin, to_zero);
}

static bool is_per_second(Calc *calc, const Unit *unit)
{
	g_auto(Unit) second = { 0 };

	return unit_read(calc, "s", false, &second) && unit_combines(unit, &second, 1, 0);
}

/* `scaled` is in SI units; so is the result, but in those of `to`. NULL if they do not match. */
static Expr carry_over(Calc *calc, Expr scaled, const Unit *from, const Unit *to)
{
	int angles = to->angles - from->angles;

	if (!unit_combines(from, to, -1, 0)) {
		g_auto(Unit) one = { 0 };

		if (!unit_read(calc, "1", false, &one) || !unit_combines(from, to, 1, 0) ||
		    !(unit_combines(from, &one, 1, 2) || unit_combines(to, &one, 1, 2)))
			return NULL;
		calc_note(calc, "fuel per distance and distance per fuel are reciprocal");
		return parse_formula(calc, "1/u", scaled, NULL);
	}
	if (ABS(angles) == 1 && is_per_second(calc, from)) {
		calc_note(calc, "1 Hz is one turn a second");
		return parse_formula(calc, "u*(2*pi)^v", scaled, expr_integer(calc, angles));
	}
	if (angles)
		return NULL;
	if (from->only && from->only->zero && to->only && to->only->zero)
		return convert_temperature(calc, scaled, from, to);
	return scaled;
}

static void append_result(Calc *calc, Expr result, bool rough, GString *out)
{
	g_auto(Real) value = real_new(FIRST_PRECISION);
	g_autofree char *digits = NULL;

	/* Simplifying lets pi cancel, as from degrees to gon. */
	if (!evaluate(calc, result, &value) ||
	    !evaluate(calc, algebra_simplify(calc, result), &value))
		return;
	if (!rough) {
		digits_describe(out, &value, (DigitLayout){ .limit = MAX_EXACT_DIGITS });
		return;
	}
	digits = digits_rounded(value.low, ROUGH_DIGITS);
	g_string_append_printf(out, "%s\napproximate, to %d digits, by the factor in UDUNITS-2",
			       real_may_be_zero(&value) ? "0" : digits, ROUGH_DIGITS);
}

/* The amount in the unit `to`, as a formula; NULL after a failure. */
static Expr express(Calc *calc, Expr amount, const char *from, const char *to, bool *rough)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = unit_lock();

	/* The other unit decides whether F is Fahrenheit or farad, and oz a mass or a volume. */
	for (int choice = 0; choice < 4; choice++) {
		g_auto(Unit) source = { 0 };
		g_auto(Unit) target = { 0 };
		Expr result;

		if (!unit_read(calc, from, choice & 1, &source) ||
		    !unit_read(calc, to, choice & 2, &target))
			return NULL;
		result = carry_over(calc, parse_formula(calc, "u*v", amount, source.factor),
				    &source, &target);
		if (!result)
			continue;
		strv_foreach(note, source.notes)
			calc_note(calc, "%s", *note);
		strv_foreach(note, target.notes)
			calc_note(calc, "%s", *note);
		*rough = source.rough || target.rough;
		return parse_formula(calc, "u/v", result, target.factor);
	}
	calc_fail(
		calc, ERR_INVALID,
		"'%s' and '%s' measure different things; check both, and mind the case of symbols",
		from, to);
	return NULL;
}

void convert_quantity(Calc *calc, const char *value, const char *from, const char *to, GString *out)
{
	Expr amount = parse_expression(calc, value, NULL), result;
	bool rough = false;

	if (calc->error) {
		g_prefix_error(&calc->error, "in 'value': ");
		return;
	}
	result = express(calc, amount, from, to, &rough);
	if (result)
		append_result(calc, result, rough, out);
}
