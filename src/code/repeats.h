/* A small model that writes tests often never stops: it writes the same ones again and again. */
#pragma once

#include "code/source/language.h"

/*
 * If `code` has begun to repeat its functions, what came before that, with the brackets closed that
 * were open there. Else NULL. It takes two functions in a row that each have the body of an earlier
 * one beside them, and that differ from each other in their body or not at all.
 */
char *repeats_cut(const Language *language, Span code);
