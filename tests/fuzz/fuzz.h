/* A target takes any bytes, and aborts when a property does not hold. See
 * docs/reference/testing.md. */
#pragma once

#include <stdint.h>

#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input as a string that has passed the JSON parser: UTF-8 without a NUL. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
	return size ? g_utf8_make_valid((const char *)data, (gssize)size) : g_strdup("");
}

/* Whatever is refused is refused in words. */
static inline void fuzz_check_outcome(bool succeeded, const GError *error)
{
	g_assert_true(succeeded == !error);
	g_assert_true(succeeded || *error->message);
}

/* g_error() would raise SIGTRAP, for which libFuzzer does not save the input. */
#define fuzz_fail(...)                                                                             \
	g_assertion_message(NULL, __FILE__, __LINE__, G_STRFUNC, g_strdup_printf(__VA_ARGS__))
