/*
 * A reply that only adds to a definition's head, such as types or a docstring, need not go on to
 * copy the body. The gateway keeps that, which is quicker and cannot spoil it. Pure.
 */
#pragma once

#include "code/source/definitions.h"

/* `head` without the comment and the line end after it. */
Span preamble_cut_comment(const Language *language, Span head);

/* That without blanks, in a buffer of `size` bytes. It stays empty if that is too small. */
void preamble_squeeze(const Language *language, Span head, char *into, gsize size);

/*
 * Whether `code`, which is still arriving, has a function or class whose head only adds to the
 * squeezed `head`, and whose body has begun after that and the docstring.
 */
bool preamble_is_over(const Language *language, Span code, const char *head);

/* The whole of `old` under such a head and docstring from `code`, with its own comment; NULL if
 * that has none. */
char *preamble_put_on(const Language *language, Span code, const Definition *old);
