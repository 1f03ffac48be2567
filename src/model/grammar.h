/* GBNF for llama-server, which then cannot sample a reply of another form. */
#pragma once

#include "model/model.h"

/* For the question's choices, `forms` or `must_answer`; NULL when it demands none of these. */
char *grammar_for(const Question *question);
