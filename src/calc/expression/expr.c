#include "calc/expression/expr.h"

#include "calc/expression/functions.h"

#define MAX_BYTES (64 << 20)
#define MAX_SIZE 200000 /* nodes, counting shared ones each time: what a walk costs */
#define MAX_DEPTH 400

static void node_free(void *node)
{
	struct Node *self = node;

	if (self->kind == EXPR_NUMBER)
		mpq_clear(self->number);
	else if (self->kind == EXPR_PARAMETER || self->kind == EXPR_VARIABLE)
		g_free(self->name);
	g_free(self);
}

static struct Node *node_new(Calc *calc, ExprKind kind, guint count)
{
	gsize bytes = sizeof(struct Node) + count * sizeof(Expr);
	struct Node *node = g_malloc(bytes);

	*node = (struct Node){ .kind = kind, .holds = 1U << kind, .size = 1, .count = count };
	calc->nodes = calc->nodes ?: g_ptr_array_new_with_free_func(node_free);
	g_ptr_array_add(calc->nodes, node);
	calc->bytes += bytes;
	return node;
}

static Expr refuse(Calc *calc)
{
	calc_fail(calc, ERR_LIMIT, "the expression grows too large; split it up");
	return expr_integer(calc, 1);
}

Expr expr_fraction(Calc *calc, long numerator, gulong denominator)
{
	struct Node *node = node_new(calc, EXPR_NUMBER, 0);

	mpq_init(node->number);
	mpq_set_si(node->number, numerator, denominator);
	if (denominator != 1)
		mpq_canonicalize(node->number);
	return node;
}

Expr expr_integer(Calc *calc, long number)
{
	return expr_fraction(calc, number, 1);
}

Expr expr_number(Calc *calc, mpq_srcptr number)
{
	struct Node *node;

	calc->bytes += ratio_bits(number) / 8;
	if (calc->bytes > MAX_BYTES || ratio_bits(number) > REAL_EXACT_BITS)
		return refuse(calc);
	node = node_new(calc, EXPR_NUMBER, 0);
	mpq_init(node->number);
	mpq_set(node->number, number);
	return node;
}

Expr expr_symbol(Calc *calc, ExprKind kind, const char *name)
{
	struct Node *node = node_new(calc, kind, 0);

	node->name = g_strdup(name);
	return node;
}

Expr expr_constant(Calc *calc, ExprKind kind)
{
	return node_new(calc, kind, 0);
}

static Expr branch(Calc *calc, ExprKind kind, const Function *function, const Expr *args,
		   guint count)
{
	struct Node *node = node_new(calc, kind, count);

	node->function = function;
	for (guint i = 0; i < count; i++) {
		node->args[i] = args[i];
		node->holds |= args[i]->holds;
		node->size = MIN(node->size + args[i]->size, MAX_SIZE);
		node->depth = MAX(node->depth, args[i]->depth + 1);
	}
	if (calc->bytes > MAX_BYTES || node->size == MAX_SIZE || node->depth > MAX_DEPTH)
		return refuse(calc);
	return node;
}

Expr expr_list(Calc *calc, ExprKind kind, const Expr *args, guint count)
{
	if (count == 0)
		return expr_integer(calc, kind == EXPR_PRODUCT);
	return count == 1 ? args[0] : branch(calc, kind, NULL, args, count);
}

Expr expr_pair(Calc *calc, ExprKind kind, Expr a, Expr b)
{
	return branch(calc, kind, NULL, (Expr[]){ a, b }, 2);
}

Expr expr_call(Calc *calc, const Function *function, const Expr *args, guint count)
{
	return branch(calc, EXPR_CALL, function, args, count);
}

/* A node like `model`, with other arguments. */
static Expr expr_like(Calc *calc, Expr model, const Expr *args)
{
	return branch(calc, model->kind, model->function, args, model->count);
}

Expr expr_replace(Calc *calc, Expr expr, Expr old, Expr new)
{
	g_autofree Expr *args = NULL;

	if (expr_equal(expr, old))
		return new;
	if (expr->size <= old->size || (old->holds & ~expr->holds) || !calc_proceed(calc))
		return expr;
	args = g_new(Expr, expr->count);
	for (guint i = 0; i < expr->count; i++)
		args[i] = expr_replace(calc, expr->args[i], old, new);
	return expr_like(calc, expr, args);
}

int expr_compare(Expr a, Expr b)
{
	int order = 0;

	if (a == b || a->kind != b->kind)
		return (int)a->kind - (int)b->kind;
	if (a->kind == EXPR_NUMBER)
		return mpq_cmp(a->number, b->number);
	if (a->kind == EXPR_PARAMETER || a->kind == EXPR_VARIABLE)
		return strcmp(a->name, b->name);
	if (a->kind == EXPR_CALL)
		order = (int)(a->function - b->function);
	for (guint i = 0; !order && i < MIN(a->count, b->count); i++)
		order = expr_compare(a->args[i], b->args[i]);
	return order ? order : (int)a->count - (int)b->count;
}

Expr expr_with_sample_parameters(Calc *calc, Expr expr)
{
	g_autofree Expr *args = NULL;

	if (expr->kind == EXPR_PARAMETER)
		return expr_fraction(calc, 2 * (300 + g_str_hash(expr->name) * 37 % 401) + 1, 512);
	if (!expr_holds(expr, EXPR_PARAMETER))
		return expr;
	args = g_new(Expr, expr->count);
	for (guint i = 0; i < expr->count; i++)
		args[i] = expr_with_sample_parameters(calc, expr->args[i]);
	return expr_like(calc, expr, args);
}
