/* What a question is about, cut into the lines that are read or left out. */
#pragma once

#include "code/source/definitions.h"
#include "runners/runner.h"

/* The most files of one reading. Together they may have `limits.file_bytes`. */
#define MATERIAL_MAX_FILES 5000

typedef enum {
	TEXT_PLAIN, /* a log, or prose */
	TEXT_CODE,
	TEXT_DIFF,
} TextKind;

/* A line that is not blank, or a piece of a very long one. */
typedef struct {
	Span text;	 /* without its line end */
	guint number;	 /* in its text, from 1 */
	guint alike;	 /* how many lines of its pattern there are, if others are folded; else 0 */
	bool is_folded;	 /* others of its pattern stand for it */
	bool is_context; /* all that speaks for it is another line */
	float worth;	 /* for the question; 0 when nothing speaks for it */
} Line;

typedef struct {
	char *name;
	GString *content; /* valid UTF-8, masked */
	TextKind kind;
	const Language *language;
	GArray *lines; /* Line */
} Text;

typedef struct {
	GPtrArray *texts;
	guint left_out; /* files that are binary or cannot be read */
} Material;

/*
 * The text of a file or of standard input; NULL if that is binary. NULs in what is otherwise text
 * are dropped, since a crash or a rotation leaves them in logs.
 */
char *material_decode(GBytes *bytes);

/* The brief's files and input. Fails when there is no text in them, or too much. */
Material *material_load(const RunnerHost *host, GError **error);
void material_free(Material *material);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Material, material_free)

static inline Line *text_line(const Text *text, guint index)
{
	return &g_array_index(text->lines, Line, index);
}

/* The bytes of the lines that are not folded. */
gsize material_weigh(const Material *material);

/*
 * fold.c: in plain texts, keeps the first and the last of the lines that differ only in numbers.
 * A number that `question` has, or that takes only a few values, makes lines differ.
 */
void material_fold(Material *material, const char *question);

/* worth.c: sets each line's worth. Returns whether any has some. */
bool material_rank(Material *material, const char *question);
