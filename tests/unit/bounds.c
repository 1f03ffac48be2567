/* The bound on writes within a workspace. tests/sandbox/test_bounds.py has it in the real tree. */
#include "workspace/workspace.h"
#include "yard.h"

static void test_writes(Yard *yard, const void *kind)
{
	g_autofree char *keys = g_strdup_printf(
		"\"sandbox\": {\"workspace\": \"%s\", \"write_megabytes\": 5}", (const char *)kind);
	Changes *changes = changes_new();
	Workspace *workspace;
	Storage *storage;

	configure(yard, keys);
	storage = storage_new(yard->config);
	workspace = workspace_new(&(WorkTree){ yard->config, storage, yard->cage, "job" });
	workspace_show(workspace, NULL, changes, 1);
	strv_foreach(line,
		     STRINGS("head -c 12M /dev/zero > big; sleep 20",
			     "for i in {1..3000}; do echo x > f$i; done; sleep 20",
			     "for i in {1..60}; do head -c 200K /dev/zero > g$i; done; sleep 20")) {
		g_auto(CommandResult) result = { 0 };

		g_assert_true(
			workspace_run(workspace, &(Command){ *line }, KEEP_NOTHING, &result, NULL));
		g_assert_cmpstr(result.stopped, ==,
				"more than 5 MB written to the disk (sandbox.write_megabytes)");
	}
	workspace_free(workspace);
	changes_free(changes);
	storage_free(storage);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	strv_foreach(kind, yard_list_kinds()) {
		g_autofree char *path = g_strconcat("/bounds/", *kind, NULL);

		g_test_add(path, Yard, *kind, yard_open, test_writes, yard_close);
	}
	return g_test_run();
}
