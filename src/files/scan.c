#include "files/scan.h"

#include "base/error.h"
#include "base/fd.h"
#include "files/document.h"

#define PIECE_BYTES (120 << 10) /* stays in the cache, and below what malloc() maps afresh */
#define AHEAD_BYTES (8 << 10)	/* left to the next piece: a key may be known by its end alone */
#define SNIFF_BYTES 1024
#define LINE_BYTES 200
#define LEAD_BYTES 60 /* of a long line, shown before the match */

/* Whole lines of a file. */
typedef struct {
	const char *name;
	gsize number; /* of the first */
	Span bytes;
} Piece;

typedef enum {
	STEP_ON,
	STEP_FAILED,
	STEP_BINARY,
	STEP_NEEDS_WHOLE,
} Step;

bool scan_check_time(const FileScan *scan, GError **error)
{
	if (g_cancellable_is_cancelled(scan->search->cancel))
		return error_set(error, ERR_CANCELLED, "cancelled");
	return g_get_monotonic_time() < scan->deadline ||
	       error_set(error, ERR_FAILED,
			 "the search took over %d s; give a narrower path or glob, or a simpler "
			 "pattern",
			 scan->search->seconds);
}

static void add_line(FileScan *scan, const char *name, gsize number, Span line, const char *match)
{
	g_autofree char *label = text_excerpt(name, PATH_MAX);
	Span shown = line;

	if (span_length(line) > LINE_BYTES && match - line.start > LEAD_BYTES)
		shown.start +=
			text_fit(line.start, span_length(line), match - line.start - LEAD_BYTES);
	shown.end = shown.start + text_fit(shown.start, span_length(shown), LINE_BYTES);
	g_string_append_printf(scan->lines, "%s:%zu:%s%.*s%s\n", label, number,
			       shown.start > line.start ? "…" : "", (int)span_length(shown),
			       shown.start, shown.end < line.end ? "…" : "");
	scan->count++;
}

/* `masker` is NULL when the text is masked already. */
static bool scan_text(FileScan *scan, const Piece *piece, Span text, const Masker *masker,
		      GError **error)
{
	const Needle *needle = scan->search->needle;
	g_autoptr(GString) copy = masker ? g_string_new(NULL) : NULL;
	const char *counted = text.start, *at;
	gsize number = piece->number;

	for (guint tries = 1; scan->count < scan->search->wanted &&
			      (at = needle_find_clue(needle, text, scan->scratch));
	     tries++) {
		Span line = at == text.start ? span_take_line(&text) : span_line_at(text, at);
		const char *start = line.start;

		text.start = line.end;
		line.end -= line.end[-1] == '\n';
		if (masker) {
			mask_apply(masker, span_append(g_string_truncate(copy, 0), line));
			line = span_of_string(copy);
		}
		if (!needle_match(needle, line, scan->scratch, &at))
			return error_set(error, ERR_FAILED,
					 "the pattern backtracks too much in '%s'; simplify it",
					 piece->name);
		if (at) {
			number += span_count_ends((Span){ counted, start });
			counted = start;
			add_line(scan, piece->name, number, line, at);
		}
		if (tries % 64 == 0 && !scan_check_time(scan, error))
			return false;
	}
	return true;
}

static bool is_utf16(Span bytes)
{
	Encoding encoding;

	encoding_read_mark(bytes.start, span_length(bytes), &encoding);
	return encoding != ENCODING_UTF8;
}

static Step scan_piece(FileScan *scan, const Piece *piece, GError **error)
{
	const Search *search = scan->search;
	g_autoptr(GBytes) bytes = NULL;
	g_auto(Document) document = { 0 };
	bool by_line;

	/* Most text is ruled out by its bytes: ASCII is the same in every other encoding. */
	if (!is_utf16(piece->bytes) &&
	    !needle_find_clue(search->needle, piece->bytes, scan->scratch))
		return STEP_ON;
	bytes = g_bytes_new_static(piece->bytes.start, span_length(piece->bytes));
	if (!document_open(&document, bytes))
		return STEP_BINARY;
	by_line = needle_has_clues(search->needle) && document_masks_by_line(document.text);
	if (!by_line)
		document_mask(&document, search->masker);
	return scan_text(scan, piece, document.text, by_line ? search->masker : NULL, error)
		       ? STEP_ON
		       : STEP_FAILED;
}

/* Reads the lines from `offset` on that fit the buffer. */
static Step read_piece(FileScan *scan, int fd, off_t offset, Piece *piece, GError **error)
{
	gssize got = TEMP_FAILURE_RETRY(pread(fd, scan->buffer, PIECE_BYTES, offset));
	Span *bytes = &piece->bytes;

	if (got < 0) {
		error_set_errno(error, "cannot read '%s'", piece->name);
		return STEP_FAILED;
	}
	*bytes = (Span){ scan->buffer, scan->buffer + got };
	if (!is_utf16(*bytes) && memchr(bytes->start, '\0', MIN(got, SNIFF_BYTES)))
		return STEP_BINARY;
	if (offset == 0 && got < PIECE_BYTES)
		return STEP_ON;
	if (is_utf16(*bytes) || !document_masks_by_line(*bytes))
		return STEP_NEEDS_WHOLE;
	if (got == PIECE_BYTES)
		bytes->end = span_line_at(*bytes, bytes->end - AHEAD_BYTES).start;
	return got > 0 && span_length(*bytes) == 0 ? STEP_NEEDS_WHOLE : STEP_ON;
}

static Step scan_pieces(FileScan *scan, const char *path, GError **error)
{
	Piece piece = { cage_shorten(scan->cage, path), 1 };
	struct stat status;
	auto_fd int fd = cage_open(scan->cage, path, &status, error);
	Step step = fd < 0 ? STEP_FAILED : STEP_ON;

	for (off_t offset = 0; step == STEP_ON && offset < status.st_size;) {
		step = scan_check_time(scan, error) ? read_piece(scan, fd, offset, &piece, error)
						    : STEP_FAILED;
		if (step != STEP_ON || span_length(piece.bytes) == 0)
			break;
		step = scan_piece(scan, &piece, error);
		offset += span_length(piece.bytes);
		if (scan->count >= scan->search->wanted)
			break;
		if (offset < status.st_size)
			piece.number += span_count_ends(piece.bytes);
	}
	return step;
}

static Step scan_whole(FileScan *scan, const char *path, GError **error)
{
	Piece piece = { cage_shorten(scan->cage, path), 1 };
	g_auto(CageFile) file = { 0 };

	if (!cage_read(scan->cage, path, &file, error))
		return STEP_FAILED;
	piece.bytes.start = g_bytes_get_data(file.bytes, NULL);
	piece.bytes.end = piece.bytes.start + g_bytes_get_size(file.bytes);
	return scan_piece(scan, &piece, error);
}

bool scan_file(FileScan *scan, const char *path, GError **error)
{
	gsize length = scan->lines->len;
	guint count = scan->count;
	Step step;

	if (!scan->buffer) {
		scan->buffer = g_malloc(PIECE_BYTES);
		scan->scratch = pcre2_match_data_create(1, NULL);
	}
	step = scan_pieces(scan, path, error);
	if (step != STEP_ON) {
		g_string_truncate(scan->lines, length);
		scan->count = count;
	}
	if (step == STEP_NEEDS_WHOLE)
		step = scan_whole(scan, path, error);
	return step != STEP_FAILED;
}

void scan_release(FileScan *scan)
{
	g_clear_pointer(&scan->buffer, g_free);
	g_clear_pointer(&scan->scratch, pcre2_match_data_free);
}
