/* The file tools as a slave calls them, and the parts of the cage that no tool shows. */
#include <glib/gstdio.h>

#include "toolbox/gate.h"
#include "toolbox/params.h"
#include "tools/catalog.h"

typedef struct {
	char *root;
	Config *config;
	Toolbox *toolbox;
	Cage *cage;
	JobContext job_context;
	GString *out;
	int replacements;
	const char *meddling; /* what someone saves while a write waits for its turn */
} Fixture;

static void put(const Fixture *fx, const char *text)
{
	g_autofree char *path = g_build_filename(fx->root, "f", NULL);

	g_assert_true(text ? g_file_set_contents(path, text, -1, NULL) : g_unlink(path) == 0);
}

static void assert_holds(const Fixture *fx, const char *text)
{
	g_auto(CageFile) file = { 0 };

	g_assert_true(cage_read(fx->cage, "f", &file, NULL));
	g_assert_cmpstr(g_bytes_get_data(file.bytes, NULL), ==, text);
}

static bool replace(void *data, const CageFile *file, GBytes *bytes, GError **error)
{
	Fixture *fx = data;

	fx->replacements++;
	if (fx->meddling)
		put(fx, fx->meddling);
	return cage_replace(fx->cage, file, bytes, error);
}

static void set_up(Fixture *fx, const void *unused)
{
	static const Module *const modules[] = { &files_module, NULL };
	g_autofree char *path = NULL;

	fx->root = g_dir_make_tmp("geselle-XXXXXX", NULL);
	path = g_build_filename(fx->root, "config.json", NULL);
	fx->config = config_parse(path, "{\"slaves\": null, \"endpoints\": null}", NULL);
	fx->toolbox = toolbox_new(fx->config, modules, NULL);
	fx->cage = cage_new(fx->config, STRINGS(fx->root), NULL, NULL);
	fx->job_context = (JobContext){ .seen = seen_new(NULL),
					.counts = g_hash_table_new_full(g_str_hash, g_str_equal,
									g_free, NULL),
					.max_calls = 100,
					.max_calls_per_tool = 100,
					.replace = replace,
					.data = fx };
	fx->out = g_string_new(NULL);
}

static void tear_down(Fixture *fx, const void *unused)
{
	g_autofree char *path = g_build_filename(fx->root, "f", NULL);

	g_remove(path);
	g_assert_no_errno(g_rmdir(fx->root)); /* no draft is left */
	g_string_free(fx->out, TRUE);
	g_hash_table_unref(fx->job_context.counts);
	seen_free(fx->job_context.seen);
	cage_unref(fx->cage);
	toolbox_unref(fx->toolbox);
	config_unref(fx->config);
	g_free(fx->root);
}

/* Calls a tool on the file "f" and, as a job does, stores and reloads what was seen. */
static void expect(Fixture *fx, const char *tool, const char *members, const char *answer)
{
	g_autofree char *text = g_strdelimit(g_strdup_printf("{'path':'f',%s}", members), "'", '"');
	g_autoptr(json_object) args = json_parse_typed(text, -1, NULL);
	Call call = { fx->config,	   fx->toolbox,
		      .cage = fx->cage,	   .tools = STRINGS(tool),
		      .output_limit = 600, .job_context = &fx->job_context };
	g_autofree char *stored = NULL;

	gate_call(&call, tool, args, g_string_truncate(fx->out, 0));
	if (!strstr(fx->out->str, answer))
		g_error("%s %s gave: %s", tool, text, fx->out->str);
	seen_deliver(fx->job_context.seen);
	stored = seen_print(fx->job_context.seen);
	seen_free(fx->job_context.seen);
	fx->job_context.seen = seen_new(stored);
}

static void test_pages_add_up(Fixture *fx, const void *unused)
{
	put(fx, "a\r\nb\r\nc\r\n");
	expect(fx, "write", "'content':'x'", "exists");
	expect(fx, "write", "'content':'x','overwrite':true", "no parameter 'overwrite'");
	expect(fx, "cat", "'limit':1", "a\n");
	expect(fx, "cat", "'offset':3", "c\n");
	expect(fx, "write", "'content':'x'", "in part");
	g_assert_cmpint(fx->replacements, ==, 0);
	expect(fx, "cat", "'offset':2,'limit':1", "b\n");
	expect(fx, "write", "'content':'x'", "replaced");
	g_assert_cmpint(fx->replacements, ==, 1);
}

static void test_cut_line_is_not_seen(Fixture *fx, const void *unused)
{
	g_autofree char *line = g_strnfill(1000, 'a');

	put(fx, line);
	expect(fx, "cat", "", "column=601");
	expect(fx, "write", "'content':'x'", "in part");
	expect(fx, "cat", "'column':601", "[lines 1-1 of 1]");
	expect(fx, "write", "'content':'x'", "replaced");
}

static void test_own_changes_stay_seen(Fixture *fx, const void *unused)
{
	expect(fx, "write", "'content':'one'", "created");
	expect(fx, "write", "'content':'one'", "unchanged");
	expect(fx, "edit", "'old':'one','new':'two'", "edited");
	expect(fx, "write", "'content':'three'", "replaced");
	g_assert_cmpint(fx->replacements, ==, 3);
}

static void test_changes_of_others_survive(Fixture *fx, const void *unused)
{
	put(fx, "a b");
	expect(fx, "cat", "", "a b");
	put(fx, "a b b");
	expect(fx, "write", "'content':'x'", "changed since you read it");
	expect(fx, "edit", "'old':'b','new':'x','all':true", "changed since you read it");
	expect(fx, "edit", "'old':'a','new':'c'", "edited");
	expect(fx, "write", "'content':'x'", "cat");
	expect(fx, "edit", "'old':'b','new':'x','all':true", "changed since you read it");
	assert_holds(fx, "c b b");
	expect(fx, "cat", "", "c b b");
	put(fx, NULL);
	expect(fx, "write", "'content':'x'", "deleted since you read it");
	expect(fx, "write", "'content':'x'", "created");
}

static void test_change_during_a_write(Fixture *fx, const void *unused)
{
	fx->meddling = "theirs";
	expect(fx, "write", "'content':'ours'", "changed meanwhile");
	fx->meddling = "theirs again";
	expect(fx, "edit", "'old':'theirs','new':'ours'", "changed meanwhile");
	assert_holds(fx, "theirs again");
}

static void test_remove_and_restore(Fixture *fx, const void *unused)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static("x", 1);
	g_auto(CageFile) absent = { 0 }, present = { 0 };

	g_assert_true(cage_prepare(fx->cage, "f/g", &absent, NULL));
	absent.mode = 0751;
	g_assert_true(cage_replace(fx->cage, &absent, bytes, NULL));
	g_assert_true(cage_prepare(fx->cage, "f/g", &present, NULL));
	g_assert_cmpint(present.mode, ==, 0751);
	g_assert_true(cage_replace(fx->cage, &present, NULL, NULL));
	g_assert_null(cage_resolve(fx->cage, "f/g", NULL, NULL));
}

static void test_system_folders(Fixture *fx, const void *unused)
{
	g_autoptr(Cage) cage =
		cage_new(fx->config, STRINGS("/", "/etc/project", "/boot"), NULL, NULL);

	strv_foreach(path, STRINGS("/etc", "/etc/passwd", "/etc/project2", "/root/x", "/var/log/x",
				   "/boot/x", "/sys/x", "/proc/1", "/dev/null"))
		g_assert_cmpint(cage_judge(cage, *path), ==, ACCESS_NONE);
	strv_foreach(path, STRINGS("/", "/etc/project", "/etc/project/x", "/etcetera", "/srv/etc"))
		g_assert_cmpint(cage_judge(cage, *path), ==, ACCESS_WRITE);
}

static void test_schemas_are_small(Fixture *fx, const void *unused)
{
	for (const Tool *tool = files_module.tools; tool->name; tool++) {
		g_autofree char *schema = params_schema(tool, FOR_SLAVE);

		g_string_append_printf(fx->out,
				       "{\"type\":\"function\",\"function\":{\"name\":\"%s\","
				       "\"description\":\"%s\",\"parameters\":%s}},",
				       tool->name, tool->brief, schema);
	}
	g_test_message("%zu bytes", fx->out->len);
	g_assert_cmpuint(fx->out->len, <, 1900);
}

#define ADD(name) g_test_add("/files/" #name, Fixture, NULL, set_up, test_##name, tear_down)

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD(pages_add_up);
	ADD(cut_line_is_not_seen);
	ADD(own_changes_stay_seen);
	ADD(changes_of_others_survive);
	ADD(change_during_a_write);
	ADD(remove_and_restore);
	ADD(system_folders);
	ADD(schemas_are_small);
	return g_test_run();
}
