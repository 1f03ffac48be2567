/* Renames that destroy nothing, also where a file system has only the plain kind. They set errno.
 */
#pragma once

#include <stdbool.h>

/* A name in an open folder. */
typedef struct {
	int folder;
	const char *name;
} FolderName;

bool name_exists(FolderName place);

/* Fails with EEXIST if `to` is taken. */
bool rename_to_free(FolderName from, FolderName to);

/* Makes two names change places. Where that takes three renames, it uses a name beside `draft`. */
bool rename_exchange(FolderName draft, FolderName file);

/* Finishes or reverses such an exchange, if a crash has interrupted it. */
void rename_settle(FolderName draft, FolderName file);
