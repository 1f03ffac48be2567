/* A question as the request that its server takes. */
#pragma once

#include "model/wire/api.h"

const Wire *wire_of(const Target *target);

/* The question's opening if its server is to get it, else NULL. What follows sends any opening. */
const char *wire_opening(const Question *question);

/* The body that asks `question`, without the conversation. */
json_object *wire_request(const Question *question);

/* The text of `body`, with the conversation last. */
char *wire_print(json_object *body, const Question *question);

/*
 * Takes out of `body` the optional fields that `complaint` is about, or the opening out of both
 * `body` and `question`. False when there is nothing to take.
 */
bool wire_concede(json_object *body, Question *question, const char *complaint);

/* Takes out of `body` the demand for a call or a format. False when it has none. */
bool wire_relax(json_object *body);
