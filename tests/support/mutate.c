/*
 * Stands in for libFuzzer: PROGRAM COUNT FILE... gives a target each file, and then COUNT mutations
 * of them. They are the same on every run. The input that fails is left in ./input.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "../fuzz/fuzz.h"

#define SEED 1
#define MAX_CHANGES 4
#define MAX_PIECE 24

static gsize below(GRand *dice, gsize limit)
{
	return limit ? g_rand_int(dice) % limit : 0;
}

static void change(GRand *dice, GString *input, GBytes *other)
{
	gsize length, at = below(dice, input->len + 1);
	const char *donor = g_bytes_get_data(other, &length);
	gsize from = below(dice, length), size = 1 + below(dice, MAX_PIECE);

	switch (below(dice, 5)) {
	case 0:
		g_string_erase(input, at, MIN(size, input->len - at));
		break;
	case 1:
		g_string_insert_c(input, at, (char)below(dice, 256));
		break;
	case 2:
		g_string_overwrite_len(input, at, donor + from, MIN(1, length));
		break;
	default:
		g_string_insert_len(input, at, donor + from, MIN(size, length - from));
	}
}

/* The target gets a copy of the exact size, so that ASan sees a read past the end. */
static void try(int record, const void *data, gsize size)
{
	g_autofree void *copy = g_memdup2(data, size);

	g_assert_true(pwrite(record, data, size, 0) >= 0 && ftruncate(record, size) == 0);
	LLVMFuzzerTestOneInput(copy ? copy : "", size);
}

int main(int argc, char **argv)
{
	g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	g_autoptr(GRand) dice = g_rand_new_with_seed(SEED);
	int record = open("input", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	long count = argc > 2 ? strtol(argv[1], NULL, 10) : 0;

	for (int i = 2; i < argc; i++) {
		gsize length;
		char *data;

		g_assert_true(g_file_get_contents(argv[i], &data, &length, NULL));
		g_ptr_array_add(seeds, g_bytes_new_take(data, length));
		try(record, data, length);
	}
	for (long i = 0; i < count; i++) {
		GBytes *seed = seeds->pdata[below(dice, seeds->len)];
		g_autoptr(GString) input =
			g_string_new_len(g_bytes_get_data(seed, NULL), g_bytes_get_size(seed));

		for (gsize left = 1 + below(dice, MAX_CHANGES); left > 0; left--)
			change(dice, input, seeds->pdata[below(dice, seeds->len)]);
		try(record, input->str, input->len);
	}
	g_print("%ld inputs\n", seeds->len + count);
	return EXIT_SUCCESS;
}
