/* Splits an expression into tokens, and undoes typography, LaTeX and module prefixes on the way. */
#pragma once

#include "calc/expression/numeral.h"

/* Any other token is its ASCII character; the end is 0. */
enum {
	TOKEN_NUMBER = 256,
	TOKEN_LETTER, /* a constant, the variable or a parameter */
	TOKEN_FUNCTION,
	TOKEN_MOD,
	TOKEN_FLOOR_DIVISION,
	TOKEN_DEGREES,
	TOKEN_DOUBLE_FACTORIAL,
};

typedef struct {
	int kind;
	const char *start;
	bool spaced; /* there is white space before it */
	Expr value;
	const Function *function;
} Lexeme;

typedef struct {
	Calc *calc;
	const char *variable; /* NULL where letters are not allowed */
	const char *at;
	bool in_list;	 /* a comma separates, even between digits */
	bool semicolons; /* ...unless the text has these for the purpose */
	Habits *habits;
	Lexeme token;
} Lexer;

/* `text` with ASCII in place of signs such as ×, − and ². The lexer reads only this. */
char *lexer_normalise(const char *text);

/* Steps to the next token. After a failure, that is the end. */
void lexer_advance(Lexer *lexer);
