/* These need bubblewrap. A checker that is not installed is skipped. */
#include "code/source/syntax.h"

#include "yard.h"

static char *judge(const Yard *yard, Strings env, const char *path, const char *before,
		   const char *after)
{
	g_autoptr(GBytes) old = before ? g_bytes_new(before, strlen(before)) : NULL;
	g_autoptr(GBytes) new = g_string_free_to_bytes(g_string_new(after));

	return syntax_find_break(yard->config, env, path, old, new, NULL);
}

typedef struct {
	const char *name, *program, *path;
	const char *good, *bad; /* the second line of the bad one is, though its brackets pair */
} Sample;

static const Sample samples[] = {
	{ "python", "python3", "a.py", "import nothing\nraise SystemExit(1)\n",
	  "x = 1\nreturn x\n" },
	{ "shebang", "python3", "run", "#!/usr/bin/env python3\nx = 1\n",
	  "#!/usr/bin/env python3\nx = = 1\n" },
	{ "commonjs", "node", "a.js", "require('nothing');\nreturn 010;\n", "let a;\nlet a;\n" },
	{ "module", "node", "a.js", "import a from 'nothing';\nawait a;\n",
	  "import a from 'b';\nexport a a;\n" },
	{ "php", "php", "a.php", "<?php\nexit(1);\n", "<?php\necho 1 1;\n" },
	{ "shell", "bash", "a.sh", "ls !(a)\nexit 1\n", "true\nfi\n" },
	{ "go", "gofmt", "a.go", "package a\nvar x  = y\n", "package a\nvar = 1\n" },
	{ "rust", "rustfmt", "a.rs", "mod nothing;\nfn  f() {}\n", "fn f() {}\nfn () {}\n" },
	{ "c", "cc", "a.c", "#include <stdio.h>\nint a;\n", "int a;\nint = 1;\n" },
	{ "cpp", "c++", "a.cpp", "class A {};\n", "class A {};\nA = 1;\n" },
};

static void test_checker(Yard *yard, const void *data)
{
	const Sample *sample = data;
	g_autofree char *program = g_find_program_in_path(sample->program);
	g_autofree char *path = g_strconcat("PATH=", g_getenv("PATH"), NULL);
	g_autofree char *complaint = NULL;

	if (!program) {
		g_test_skip("the checker is not installed");
		return;
	}
	g_assert_null(judge(yard, STRINGS(path), sample->path, NULL, sample->good));
	g_assert_null(judge(yard, STRINGS(path), sample->path, sample->good, sample->good));
	g_assert_null(judge(yard, STRINGS(path), sample->path, sample->bad, sample->bad));
	complaint = judge(yard, STRINGS(path), sample->path, sample->good, sample->bad);
	g_assert_nonnull(complaint);
	g_test_message("%s", complaint);
	g_assert_true(g_str_has_prefix(complaint, "line 2: "));
}

static void test_without_checker(Yard *yard, const void *unused)
{
	static const struct {
		const char *path, *before, *after, *complaint;
	} cases[] = {
		{ "a.ts", "f();\n", "f();\nf(;\n", "line 2: a bracket" },
		{ "a.ts", "f(;\n", "f((;\n" },
		{ "A.java", NULL, "class A { char c = '}'; }\n" },
		{ "A.java", NULL, "class A {\n", "line 1: a bracket" },
		{ "a.c", NULL, "#include \"a.h\"\nThing a;\n" },
		{ "a.c", "int a;\n", "#include \"a.h\"\nThing a;\n" },
		{ "a.c", "#include \"a.h\"\n", "#include \"a.h\"\n}\n", "line 2: a bracket" },
		{ "a.js", NULL, "const a = <p>it's</p>;\n" },
		{ "a.json", "{}", "{\n\"a\": 1,\n}", "line 3" },
		{ "a.json", "{} // why", "{\"a\": 1} // why" },
		{ "a.json", "\uFEFF{}\r\n", "\uFEFF{\"a\" 1}\r\n", "line 1" },
		{ "a.txt", "a", "(" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *complaint = judge(yard, STRINGS("PATH=/usr/bin:/bin"),
						   cases[i].path, cases[i].before, cases[i].after);

		if (cases[i].complaint ? !complaint || !strstr(complaint, cases[i].complaint)
				       : complaint != NULL)
			g_test_fail_printf("%s: %s", cases[i].after,
					   complaint ? complaint : "passed");
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (gsize i = 0; i < G_N_ELEMENTS(samples); i++) {
		g_autofree char *name = g_strconcat("/syntax/", samples[i].name, NULL);

		g_test_add(name, Yard, &samples[i], yard_open, test_checker, yard_close);
	}
	YARD_TEST("/syntax/without-checker", test_without_checker);
	return g_test_run();
}
