/* What a Markdown article says about itself, as Obsidian and Quartz read it. Pure functions. */
#pragma once

#include "base/text.h"

typedef struct {
	char *text;
	int level;
	gsize start, end; /* of its section, sub-sections included */
} Heading;

typedef struct {
	char *title; /* from the front matter, else a leading level-1 heading; may be NULL */
	GStrv aliases, tags;
	GPtrArray *links; /* the targets as written, without heading and label; none from code */
	GArray *headings; /* Heading */
} Article;

/* Fills the zeroed `article` from valid UTF-8 with plain line ends. */
void article_parse(Article *article, const char *text);

void article_clear(Article *article);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Article, article_clear)
