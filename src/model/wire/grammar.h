/* GBNF for llama-server, which then cannot sample a reply of another form. */
#pragma once

#include "model/question.h"

/* For the question's `choices` or `forms`; NULL when it has none, or a schema is beyond us. */
char *grammar_for(const Question *question);
