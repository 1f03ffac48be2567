#include "cage/write/rename.h"

#include "cage/inside.h"

bool name_exists(FolderName place)
{
	struct stat status;

	return fstatat(place.folder, place.name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

/* NFS and Windows drives take no flags. */
static bool is_unsupported(void)
{
	return errno == EINVAL || errno == EOPNOTSUPP;
}

bool rename_to_free(FolderName from, FolderName to)
{
	if (renameat2(from.folder, from.name, to.folder, to.name, RENAME_NOREPLACE) == 0)
		return true;
	if (!is_unsupported())
		return false;
	if (!name_exists(to))
		return renameat(from.folder, from.name, to.folder, to.name) == 0;
	errno = EEXIST;
	return false;
}

static char *name_spare(FolderName draft)
{
	return g_strconcat(draft.name, "~", NULL);
}

void rename_settle(FolderName draft, FolderName file)
{
	g_autofree char *name = name_spare(draft);
	FolderName spare = { draft.folder, name };

	/* If someone has put a new file there meanwhile, that one counts. */
	if (name_exists(spare) && !rename_to_free(spare, name_exists(draft) ? file : draft) &&
	    errno == EEXIST)
		unlinkat(spare.folder, spare.name, 0);
}

bool rename_exchange(FolderName draft, FolderName file)
{
	g_autofree char *name = name_spare(draft);
	bool done;
	int cause;

	if (renameat2(draft.folder, draft.name, file.folder, file.name, RENAME_EXCHANGE) == 0)
		return true;
	if (!is_unsupported())
		return false;
	done = rename_to_free(file, (FolderName){ draft.folder, name }) &&
	       rename_to_free(draft, file);
	cause = errno;
	rename_settle(draft, file);
	errno = cause;
	return done;
}
