/*
 * The maths tools answer or refuse, and an expression that is printed reads back with its value.
 * The input is an expression, then up to two lines with bounds or units.
 */
#include "fuzz.h"

#include "calc/calculus.h"
#include "calc/convert.h"
#include "calc/expression/evaluate.h"
#include "calc/expression/parse.h"
#include "calc/expression/print.h"
#include "calc/number/digits.h"
#include "calc/statistics.h"

#define PATIENCE (20 * G_TIME_SPAN_MILLISECOND)
#define OUTPUT_BYTES 2000

static Calc *begin(void)
{
	Calc *calc = calc_new(NULL);

	calc_allow(calc, PATIENCE);
	return calc;
}

static void check_answer(Calc *calc, GString *out)
{
	g_autoptr(GError) error = NULL;
	bool answered = calc_finish(calc, out, &error);

	fuzz_check_outcome(answered, error);
	g_assert_true(!answered || (out->len > 0 && g_utf8_validate(out->str, -1, NULL)));
}

static void check_printing(Expr expr, const Real *value)
{
	g_autoptr(Calc) calc = begin();
	g_autofree char *text = print_expression(expr, false);
	g_auto(Real) again = real_new(FIRST_PRECISION);

	if (!evaluate(calc, parse_expression(calc, text, NULL), &again) &&
	    !error_is(calc->error, ERR_LIMIT))
		fuzz_fail("'%s' does not read back: %s", text, calc->error->message);
	if (!calc->error && value->exact && again.exact && !mpq_equal(value->ratio, again.ratio))
		fuzz_fail("'%s' reads back with another value", text);
}

static void calculate(Calc *calc, Strings lines, GString *out)
{
	Expr expr = parse_expression(calc, lines[0], NULL);
	g_auto(Real) value = real_new(FIRST_PRECISION);

	if (!evaluate(calc, expr, &value))
		return;
	digits_describe(out, &value, (DigitLayout){ OUTPUT_BYTES, !calc->saw_decimals });
	check_printing(expr, &value);
}

static void describe(Calc *calc, Strings lines, GString *out)
{
	statistics_describe(calc, lines, g_strv_length((GStrv)lines), out);
}

static void differentiate(Calc *calc, Strings lines, GString *out)
{
	calculus_differentiate(calc, &(Problem){ lines[0], .at = lines[1], .limit = OUTPUT_BYTES },
			       out);
}

static void integrate(Calc *calc, Strings lines, GString *out)
{
	calculus_integrate(calc,
			   &(Problem){ lines[0], .from = lines[1], .to = lines[1] ? lines[2] : NULL,
				       .limit = OUTPUT_BYTES },
			   out);
}

static void convert(Calc *calc, Strings lines, GString *out)
{
	bool has_units = lines[1] && lines[2];

	convert_quantity(calc, lines[0], has_units ? lines[1] : "m", has_units ? lines[2] : "km",
			 out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static void (*const tools[])(Calc *, Strings, GString *) = {
		calculate, describe, differentiate, integrate, convert,
	};
	g_autofree char *text = fuzz_text(data, size);
	g_auto(GStrv) lines = g_strsplit(text, "\n", 3);

	for (guint i = 0; *lines && i < G_N_ELEMENTS(tools); i++) {
		g_autoptr(Calc) calc = begin();
		g_autoptr(GString) out = g_string_new(NULL);

		tools[i](calc, (Strings)lines, out);
		check_answer(calc, out);
	}
	return 0;
}
