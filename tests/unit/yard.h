/* A home, a state directory and a root "work", all in one temporary folder. */
#pragma once

#include <stdlib.h>
#include <unistd.h>

#include "cage/cage.h"

typedef struct {
	char *folder, *root;
	Config *config;
	Cage *cage;
} Yard;

/* Runs a script in the root, outside of any sandbox. It must succeed. */
static inline void outside(const Yard *yard, const char *script)
{
	int status;

	g_assert_true(g_spawn_sync(yard->root, (GStrv)STRINGS("/bin/bash", "-e", "-c", script),
				   NULL, 0, NULL, NULL, NULL, NULL, &status, NULL));
	if (status != 0)
		g_error("this failed: %s", script);
}

/* `keys` are further members of the configuration. Paths in it start at the folder. */
static inline void configure(Yard *yard, const char *keys)
{
	g_autofree char *path = g_build_filename(yard->folder, "config.json", NULL);
	g_autofree char *source = g_strdup_printf("{\"state_dir\": \"state\", %s}", keys);
	g_autoptr(GError) error = NULL;

	g_clear_pointer(&yard->config, config_unref);
	g_clear_pointer(&yard->cage, cage_unref);
	yard->config = config_parse(path, source, &error);
	g_assert_no_error(error);
	yard->cage = cage_new(yard->config, STRINGS(yard->root), (Strings)yard->config->read_roots,
			      NULL);
}

static inline void yard_open(Yard *yard, const void *unused)
{
	g_autofree char *made = g_dir_make_tmp("geselle-XXXXXX", NULL);

	yard->folder = realpath(made, NULL);
	yard->root = g_build_filename(yard->folder, "work", NULL);
	g_assert_cmpint(mkdir(yard->root, 0700), ==, 0);
	configure(yard, "");
}

static inline void yard_close(Yard *yard, const void *unused)
{
	outside(yard, "cd ..; chmod -R u+rwX .; rm -r \"$PWD\"");
	config_unref(yard->config);
	cage_unref(yard->cage);
	g_free(yard->root);
	g_free(yard->folder);
}

#define YARD_TEST(path, function) g_test_add(path, Yard, NULL, yard_open, function, yard_close)

/* The kinds of workspace that this machine has. An overlay needs bubblewrap 0.11. */
static inline Strings yard_list_kinds(void)
{
	static const char *const kinds[] = { "overlay", "copy", NULL };
	g_autofree char *help = NULL;

	g_assert_true(g_spawn_command_line_sync("bwrap --help", &help, NULL, NULL, NULL));
	return kinds + !strstr(help, "--overlay");
}
