/* The handlers behind the rows of files.c. */
#pragma once

#include "files/document.h"
#include "toolbox/tool.h"

bool files_ls(const Call *call, json_object *args, GString *out, GError **error);
bool files_info(const Call *call, json_object *args, GString *out, GError **error);
bool files_cat(const Call *call, json_object *args, GString *out, GError **error);
bool files_grep(const Call *call, json_object *args, GString *out, GError **error);
bool files_write(const Call *call, json_object *args, GString *out, GError **error);
bool files_edit(const Call *call, json_object *args, GString *out, GError **error);

/* The argument `path`, or "." when it is left out. */
const char *files_path(json_object *args);

/* document_open(), with an error for a binary file. */
bool files_open_text(const Call *call, const CageFile *file, Document *document, GError **error);

/* The lines at the start of `text`, at most `count`, that fit `limit` bytes; may be none. */
Span files_fit_lines(Span text, gsize count, gsize limit);
