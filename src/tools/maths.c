#include "calc/digits.h"
#include "calc/evaluate.h"
#include "calc/parse.h"
#include "calc/statistics.h"
#include "tools/catalog.h"

static bool run_rechnen(const Call *call, json_object *args, GString *out, GError **error)
{
	g_autoptr(Calc) calc = calc_new(call->cancel);
	g_auto(Real) value = real_new(FIRST_PRECISION);
	Expr expr = parse_expression(calc, json_get_string(args, "expression"), NULL);

	if (evaluate(calc, expr, &value))
		digits_describe(out, &value, (Layout){ call->output_limit, !calc->saw_decimals });
	return calc_finish(calc, out, error);
}

static bool run_statistik(const Call *call, json_object *args, GString *out, GError **error)
{
	g_autoptr(Calc) calc = calc_new(call->cancel);
	json_object *values = json_get(args, "values", json_type_array);
	gsize count = json_length(values);
	g_autofree const char **items = g_new(const char *, count);

	for (gsize i = 0; i < count; i++)
		items[i] = json_object_get_string(json_object_array_get_idx(values, i));
	statistics_describe(calc, items, count, out);
	return calc_finish(calc, out, error);
}

#define EXPRESSION_ALIASES "expr formula function f term ausdruck input query"

static const Param rechnen_params[] = {
	{ "expression", PARAM_STRING, .required = true, .aliases = EXPRESSION_ALIASES,
	  .doc = "Such as 2^100/3, 15% of 80, sin(30°), round(ln(2), 5)." },
	{ 0 }
};

static const Param statistik_params[] = { { "values", PARAM_NUMBERS, .required = true,
					    .aliases =
						    "data numbers list array werte zahlen daten" },
					  { 0 } };

static const Tool tools[] = {
	{ .name = "rechnen",
	  .doc = "Calculate, with exact integers and fractions. Line 1 is the value.",
	  .brief = "Calculate exactly, e.g. 2^10/sqrt(3).",
	  .aliases = "calculate calculator calc compute evaluate math rechner berechnen",
	  .params = rechnen_params,
	  .run = run_rechnen },
	{ .name = "statistik",
	  .doc = "Count, sum, mean, median, mode, quartiles, range, variance and standard "
		 "deviation.",
	  .brief = "Sum, mean, median, spread.",
	  .aliases = "statistics stats statistic",
	  .params = statistik_params,
	  .run = run_statistik },
	{ 0 }
};

const Module maths_module = { "maths", tools };
