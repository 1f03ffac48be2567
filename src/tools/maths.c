#include "calc/calculus.h"
#include "calc/convert.h"
#include "calc/expression/evaluate.h"
#include "calc/expression/parse.h"
#include "calc/number/digits.h"
#include "calc/statistics.h"
#include "tools/catalog.h"

static bool run_rechnen(const Call *call, json_object *args, GString *out, GError **error)
{
	g_autoptr(Calc) calc = calc_new(call->cancel);
	g_auto(Real) value = real_new(FIRST_PRECISION);
	Expr expr = parse_expression(calc, json_get_string(args, "expression"), NULL);

	if (evaluate(calc, expr, &value))
		digits_describe(out, &value,
				(DigitLayout){ call->output_limit, !calc->saw_decimals });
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

static Problem problem_of(const Call *call, json_object *args)
{
	return (Problem){ .expression = json_get_string(args, "expression"),
			  .variable = json_get_string(args, "variable"),
			  .at = json_get_string(args, "at"),
			  .from = json_get_string(args, "from"),
			  .to = json_get_string(args, "to"),
			  .limit = call->output_limit };
}

static bool run_differenziere(const Call *call, json_object *args, GString *out, GError **error)
{
	g_autoptr(Calc) calc = calc_new(call->cancel);
	Problem problem = problem_of(call, args);

	calculus_differentiate(calc, &problem, out);
	return calc_finish(calc, out, error);
}

static bool run_integriere(const Call *call, json_object *args, GString *out, GError **error)
{
	g_autoptr(Calc) calc = calc_new(call->cancel);
	Problem problem = problem_of(call, args);

	calculus_integrate(calc, &problem, out);
	return calc_finish(calc, out, error);
}

static bool run_umrechnen(const Call *call, json_object *args, GString *out, GError **error)
{
	g_autoptr(Calc) calc = calc_new(call->cancel);

	convert_quantity(calc, json_get_string(args, "value"), json_get_string(args, "from"),
			 json_get_string(args, "to"), out);
	return calc_finish(calc, out, error);
}

#define VARIABLE_ALIASES "var wrt symbol with_respect_to"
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

static const Param differenziere_params[] = {
	{ "expression", PARAM_STRING, .required = true, .aliases = EXPRESSION_ALIASES },
	{ "variable", PARAM_STRING, .doc = "Default x.", .aliases = VARIABLE_ALIASES },
	{ "at", PARAM_STRING, .doc = "A point, such as 2 or pi/4.", .brief = "point",
	  .aliases = "point x x0 value stelle punkt" },
	{ 0 }
};

static const Param integriere_params[] = {
	{ "expression", PARAM_STRING, .required = true,
	  .aliases = EXPRESSION_ALIASES " integrand" },
	{ "variable", PARAM_STRING, .doc = "Default x.", .aliases = VARIABLE_ALIASES },
	{ "from", PARAM_STRING, .doc = "Such as 0, pi/2 or -inf.",
	  .aliases = "lower lower_bound lower_limit a start von" },
	{ "to", PARAM_STRING, .aliases = "upper upper_bound upper_limit b end bis" },
	{ 0 }
};

static const Param umrechnen_params[] = {
	{ "value", PARAM_NUMBER, .required = true, .aliases = "amount quantity number wert" },
	{ "from", PARAM_STRING, .required = true, .doc = "Such as km/h, °F, GiB or Zoll.",
	  .aliases = "from_unit unit source von" },
	{ "to", PARAM_STRING, .required = true, .aliases = "to_unit target target_unit nach" },
	{ 0 }
};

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
	{ .name = "differenziere",
	  .doc = "Symbolic derivative. With `at`, line 1 is its value there.",
	  .brief = "Derivative, and its value at a point.",
	  .aliases = "differentiate derivative derive diff ableiten ableitung differenzieren",
	  .params = differenziere_params,
	  .run = run_differenziere },
	{ .name = "integriere",
	  .doc = "Antiderivative or, with bounds, the definite integral (line 1) and its error.",
	  .brief = "Antiderivative, or integral between bounds (inf allowed).",
	  .aliases = "integrate integral antiderivative integrieren",
	  .params = integriere_params,
	  .run = run_integriere },
	{ .name = "umrechnen",
	  .doc = "Convert physical units, temperatures and data sizes. Line 1 is the value.",
	  .brief = "Convert units, e.g. from km/h to mph.",
	  .aliases = "convert convert_units unit_convert units",
	  .params = umrechnen_params,
	  .run = run_umrechnen },
	{ 0 }
};

const Module maths_module = { "maths", tools };
