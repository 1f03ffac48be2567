#include "search/synonyms.h"

#include "base/text.h"
#include "search/words.h"

/* What people say, beside what programs call it. */
static const char *const synonyms[] = {
	"delete remove unlink rm erase purge drop clean",
	"create make build generate new",
	"add append insert",
	"start begin launch spawn",
	"stop halt shutdown terminate close kill",
	"cancel abort revoke",
	"finish end complete done",
	"save store persist write",
	"load read",
	"fetch download",
	"send emit dispatch publish",
	"print show display output render",
	"check validate verify",
	"find search lookup discover detect",
	"run execute exec invoke call",
	"compute calculate calc",
	"convert transform turn",
	"parse decode",
	"unpack decompress extract inflate",
	"hide mask redact censor sanitize",
	"refuse reject deny forbid",
	"allow permit",
	"change modify update",
	"ask prompt",
	"wait delay sleep",
	"limit max maximum",
	"error err exception fail failure",
	"warning warn",
	"folder directory dir",
	"configuration config conf cfg settings options",
	"argument arg parameter param",
	"message msg",
	"request req",
	"response resp reply",
	"database db sql",
	"password passwd pwd credentials",
	"login signin authenticate auth",
	"environment env",
	"command cmd",
	"function func fn",
	"number num count",
	"length len size",
	"string str text",
	"buffer buf",
	"memory mem ram",
	"image img picture",
	"email mail smtp",
	"temporary temp tmp",
	"initialize initialise init setup",
	"connection conn",
	"context ctx",
	"package pkg",
	"dependency dep",
	"duplicate dup dupe",
	"old stale expired outdated",
	"encoding charset",
	"colour color",
	NULL,
};

const char *synonyms_find(const char *root)
{
	gsize size = strlen(root);

	strv_foreach(group, synonyms) {
		for (const char *word = *group; *word; word += *word == ' ') {
			gsize length = strcspn(word, " ");

			if (strncmp(word, root, size) == 0 && words_root(word, length) == size)
				return *group;
			word += length;
		}
	}
	return NULL;
}
