#include "calc/expression/print.h"

#include "base/text.h"
#include "calc/expression/functions.h"
#include "calc/number/digits.h"

/* How tightly the surroundings bind. */
typedef enum {
	IN_SUM,
	IN_PRODUCT,
	IN_POWER,
} Binding;

typedef struct {
	GString *out;
	bool decimals;
} Printer;

/* The two sides of a fraction bar. */
typedef struct {
	GString *sides[2];
	guint counts[2];
	bool negative;
} Fraction;

static void print(Printer *printer, Expr expr, Binding binding);

static Printer next_factor(const Printer *printer, Fraction *fraction, bool below)
{
	if (fraction->counts[below]++)
		g_string_append_c(fraction->sides[below], '*');
	return (Printer){ fraction->sides[below], printer->decimals };
}

static void add_number(const Printer *printer, Fraction *fraction, mpq_srcptr number)
{
	g_auto(Ratio) size = ratio_new();
	g_autofree char *decimal = NULL;

	fraction->negative ^= mpq_sgn(number) < 0;
	mpq_abs(&size, number);
	if (printer->decimals && !ratio_is_whole(&size))
		decimal = digits_exact(&size, 20);
	if (decimal) {
		g_string_append(next_factor(printer, fraction, false).out, decimal);
		return;
	}
	for (int below = 0; below < 2; below++) {
		mpz_srcptr part = below ? mpq_denref(&size) : mpq_numref(&size);

		if (mpz_cmp_ui(part, 1) != 0)
			digits_append(next_factor(printer, fraction, below).out, part);
	}
}

static void print_power(Printer *printer, Expr base, Expr exponent)
{
	bool root = exponent->kind == EXPR_NUMBER && mpq_cmp_ui(exponent->number, 1, 2) == 0;

	if (expr_is(exponent, 1)) {
		print(printer, base, base->kind == EXPR_POWER ? IN_PRODUCT : IN_POWER);
	} else if (base->kind == EXPR_E || root) {
		g_string_append(printer->out, base->kind == EXPR_E ? "exp(" : "sqrt(");
		print(printer, base->kind == EXPR_E ? exponent : base, IN_SUM);
		g_string_append_c(printer->out, ')');
	} else {
		print(printer, base, IN_POWER);
		g_string_append_c(printer->out, '^');
		print(printer, exponent, IN_POWER);
	}
}

static bool is_divisor(Expr expr)
{
	return expr->kind == EXPR_POWER && expr->args[0]->kind != EXPR_E &&
	       expr->args[1]->kind == EXPR_NUMBER && expr_has_minus(expr->args[1]);
}

static void add_factor(const Printer *printer, Fraction *fraction, Expr expr)
{
	Printer side;

	if (expr->kind == EXPR_NUMBER) {
		add_number(printer, fraction, expr->number);
	} else if (expr->kind == EXPR_PRODUCT) {
		for (guint i = 0; i < expr->count; i++)
			add_factor(printer, fraction, expr->args[i]);
	} else if (is_divisor(expr)) {
		struct Node exponent = { .kind = EXPR_NUMBER, .number = { ratio_new() } };

		mpq_neg(exponent.number, expr->args[1]->number);
		side = next_factor(printer, fraction, true);
		if (expr_is(&exponent, 1) && is_divisor(expr->args[0]))
			print(&side, expr->args[0], IN_POWER);
		else
			print_power(&side, expr->args[0], &exponent);
		mpq_clear(exponent.number);
	} else {
		side = next_factor(printer, fraction, false);
		print(&side, expr, IN_PRODUCT);
	}
}

static void print_product(Printer *printer, Expr expr)
{
	g_autoptr(GString) above = g_string_new(NULL);
	g_autoptr(GString) below = g_string_new(NULL);
	Fraction fraction = { .sides = { above, below } };

	add_factor(printer, &fraction, expr);
	g_string_append(printer->out, fraction.negative ? "-" : "");
	g_string_append(printer->out, above->len ? above->str : "1");
	if (below->len)
		g_string_append_printf(printer->out, fraction.counts[1] > 1 ? "/(%s)" : "/%s",
				       below->str);
}

static void print_sum(Printer *printer, Expr sum)
{
	/* 1 - x reads better than -x + 1. */
	bool swap =
		sum->count == 2 && expr_has_minus(sum->args[0]) && !expr_has_minus(sum->args[1]);

	for (guint i = 0; i < sum->count; i++) {
		gsize start = g_string_append(printer->out, i ? " + " : "")->len;

		print(printer, sum->args[i ^ swap], IN_PRODUCT);
		if (i && printer->out->str[start] == '-')
			g_string_erase(printer->out, start, 1)->str[start - 2] = '-';
	}
}

static void print_call(Printer *printer, Expr call)
{
	g_string_append(printer->out, call->function->name);
	for (guint i = 0; i < call->count; i++) {
		g_string_append(printer->out, i ? ", " : "(");
		print(printer, call->args[i], IN_SUM);
	}
	g_string_append_c(printer->out, ')');
}

static bool needs_brackets(Expr expr, Binding binding)
{
	if (expr->kind == EXPR_SUM)
		return binding > IN_SUM;
	if (expr->kind == EXPR_NUMBER)
		return binding == IN_POWER && (!expr_is_whole(expr) || expr_has_minus(expr));
	return binding == IN_POWER && (expr->kind == EXPR_PRODUCT || expr->kind == EXPR_POWER);
}

static void print(Printer *printer, Expr expr, Binding binding)
{
	bool brackets = needs_brackets(expr, binding);

	g_string_append(printer->out, brackets ? "(" : "");
	if (expr->kind == EXPR_NUMBER || expr->kind == EXPR_PRODUCT || is_divisor(expr))
		print_product(printer, expr);
	else if (expr->kind == EXPR_SUM)
		print_sum(printer, expr);
	else if (expr->kind == EXPR_POWER)
		print_power(printer, expr->args[0], expr->args[1]);
	else if (expr->kind == EXPR_CALL)
		print_call(printer, expr);
	else if (expr_has_letters(expr))
		g_string_append(printer->out, expr->name);
	else
		g_string_append(printer->out, expr->kind == EXPR_PI ? "pi" : "e");
	g_string_append(printer->out, brackets ? ")" : "");
}

char *print_expression(Expr expr, bool decimals)
{
	Printer printer = { g_string_new(NULL), decimals };

	print(&printer, expr, IN_SUM);
	return g_string_free(printer.out, FALSE);
}

char *print_excerpt(Expr expr)
{
	g_autofree char *text = print_expression(expr, true);

	return text_excerpt(text, 60);
}
