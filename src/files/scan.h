/* The part of a search that one thread does: the matching lines of one file after another. */
#pragma once

#include "files/search.h"

typedef struct {
	const Cage *cage;
	const Search *search;
	gint64 deadline; /* monotonic */
	GString *lines;	 /* the caller's; gets the matches */
	guint count;

	/* Made when needed: */
	pcre2_match_data *scratch;
	char *buffer;
} FileScan;

/*
 * Adds the matches of a file, until there are as many as are wanted. ERR_FAILED and ERR_CANCELLED
 * end the search; other errors concern this file alone.
 */
bool scan_file(FileScan *scan, const char *path, GError **error);

bool scan_check_time(const FileScan *scan, GError **error);

/* Frees what scan_file() made. */
void scan_release(FileScan *scan);
