/* A calculation's limit of time. */
#include "calc/expression/calc.h"

#define ALLOWED (100 * G_TIME_SPAN_MILLISECOND)

static void test_only_work_counts(void)
{
	g_autoptr(Calc) calc = calc_new(NULL);

	calc_allow(calc, ALLOWED);
	g_usleep(2 * ALLOWED);
	g_assert_true(calc_proceed(calc));
	while (calc_proceed(calc))
		continue;
	g_assert_error(calc->error, ERR_DOMAIN, ERR_LIMIT);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/calc/only-work-counts", test_only_work_counts);
	return g_test_run();
}
