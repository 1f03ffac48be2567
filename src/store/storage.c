#include "store/storage.h"

struct Storage {
	StorageConfig limits;
};

Storage *storage_new(const Config *config)
{
	Storage *storage = g_new0(Storage, 1);

	storage_configure(storage, config);
	return storage;
}

void storage_configure(Storage *storage, const Config *config)
{
	storage->limits = config->storage;
}

void storage_free(Storage *storage)
{
	g_free(storage);
}
