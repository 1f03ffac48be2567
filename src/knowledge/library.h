/* The search indexes of one gateway. It costs nothing until first used. Thread-safe. */
#pragma once

typedef struct Library Library;

/* The indexes are disposable caches beneath `state_dir`. */
Library *library_new(const char *state_dir);

/* When no call is under way any more. */
void library_free(Library *library);
