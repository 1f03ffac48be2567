/* JSON text for what is long, or printed often. */
#pragma once

#include "json/json.h"

/* What json_text() says, as a new string. json-c takes several times as long over its strings. */
char *json_print(json_object *value);
