/* The handlers behind the rows of files.c. */
#pragma once

#include "files/document.h"
#include "files/pager.h"
#include "jobs/direct/act.h"

/* The most files that one call changes. */
#define FILES_MAX_WRITES 1000

bool files_ls(const Call *call, json_object *args, GString *out, GError **error);
bool files_info(const Call *call, json_object *args, GString *out, GError **error);
bool files_cat(const Call *call, json_object *args, GString *out, GError **error);
bool files_grep(const Call *call, json_object *args, GString *out, GError **error);
bool files_write(const Call *call, json_object *args, GString *out, GError **error);
bool files_edit(const Call *call, json_object *args, GString *out, GError **error);
bool files_move(const Call *call, json_object *args, GString *out, GError **error);
bool files_delete(const Call *call, json_object *args, GString *out, GError **error);

/* An empty array of FileWrite that clears them. */
GArray *files_new_writes(void);

/* Makes all of them or none. A slave is told `deed`. A master gets a receipt, and can undo it. */
bool files_commit_all(const Call *call, const char *deed, const GArray *writes, GString *out,
		      GError **error);

/* Refuses the name for a new file if it has a control character. */
bool files_check_name(const char *path, GError **error);

/* The argument `path`, or "." when it is left out. */
const char *files_path(json_object *args);

/* document_open(), with an error for a binary file. */
bool files_open_text(const Call *call, const CageFile *file, Document *document, GError **error);
