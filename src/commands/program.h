/* Programs that run outside the cage must not be ones that a model can rewrite. Thread-safe. */
#pragma once

#include "config/config.h"

typedef struct {
	GStrv argv;   /* the first is an absolute path */
	GStrv env;    /* the allow-listed variables of the gateway */
	char *folder; /* to run it in: the configuration's, or "/" where that is writable */
	GStrv files;  /* the program and the scripts that it is given */
} Program;

void program_clear(Program *program);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Program, program_clear)

/*
 * Resolves `command` from the configuration's folder and the PATH into the zeroed `program`. Fails
 * with ERR_DENIED if the program or a script lies in a writable root: one that `config` names, or
 * one of `roots`.
 */
bool program_resolve(const Config *config, Strings roots, Strings command, Program *program,
		     GError **error);
