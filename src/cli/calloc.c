/*
 * Before 2.41, glibc's calloc() takes the heap's lock even for a few bytes, while malloc() has a
 * cache for each thread. json-c and libmicrohttpd call it several times for every request.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define CACHED_BYTES 1024

#if !__GLIBC_PREREQ(2, 41) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
void *calloc(size_t count, size_t size)
{
	static void *(*_Atomic usual)(size_t, size_t);
	void *block;

	if (count <= CACHED_BYTES && size <= CACHED_BYTES && count * size <= CACHED_BYTES) {
		block = malloc(count * size);
		/* The compiler would turn malloc() and memset() into a call of this function. */
		if (block)
			explicit_bzero(block, count * size);
		return block;
	}
	if (!usual)
		usual = dlsym(RTLD_NEXT, "calloc");
	return usual(count, size);
}
#endif
