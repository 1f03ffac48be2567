/* The words that programs use for the same thing. */
#pragma once

/* A Thesaurus, as search/query.h has it. */
const char *synonyms_find(const char *root);
