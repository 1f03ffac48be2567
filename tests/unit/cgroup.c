/* A plain folder stands in for the delegated cgroup: this shows what is written, not what the
 * kernel does. */
#include "sandbox/system/cgroup.h"

#include "yard.h"

static void test_enter(Yard *yard, const void *unused)
{
	g_autofree char *folder = NULL;

	outside(yard, "mkdir command-7; cd command-7; touch memory.{max,swap.max,oom.group} "
		      "cgroup.procs");
	folder = cgroup_enter(yard->root, 7, 5000000);
	g_assert_nonnull(folder);
	outside(yard,
		"cd command-7;"
		"test $(paste -d, memory.{max,swap.max,oom.group} cgroup.procs) = 5000000,0,1,7");
	/* The whole machine ran out, not the cgroup. */
	outside(yard, "printf 'max 0\\noom 0\\noom_kill 1\\n' > command-7/memory.events");
	g_assert_false(cgroup_ran_out(folder));
	outside(yard, "printf 'max 9\\noom 1\\noom_kill 2\\n' > command-7/memory.events");
	g_assert_true(cgroup_ran_out(folder));
}

static void test_without_the_controller(Yard *yard, const void *unused)
{
	g_assert_null(cgroup_enter(NULL, 7, 5000000));
	g_assert_null(cgroup_enter(yard->root, 7, 5000000));
	outside(yard, "test ! -e command-7");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	YARD_TEST("/cgroup/enter", test_enter);
	YARD_TEST("/cgroup/without-the-controller", test_without_the_controller);
	return g_test_run();
}
