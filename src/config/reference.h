/* The schema table for readers outside the program. */
#pragma once

/* docs/reference/settings.md. */
char *reference_page(void);

/* A JSON Schema (draft 7, which editors know best) of the central file and of a project's. */
char *reference_schema(void);
