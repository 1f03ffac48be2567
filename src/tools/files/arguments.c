/* What the file tools read alike. */
#include "tools/files/files.h"

const char *files_path(json_object *args)
{
	const char *path = json_get_string(args, "path");

	return path ? path : ".";
}

bool files_open_text(const Call *call, const CageFile *file, Document *document, GError **error)
{
	return document_open(document, file->bytes) ||
	       error_set(error, ERR_INVALID,
			 "'%s' is binary (or UTF-16 without a byte order mark); work without it",
			 cage_shorten(call->cage, file->path));
}
