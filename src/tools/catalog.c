#include "tools/catalog.h"

const Module *const *catalog_modules(void)
{
	static const Module *const modules[] = {
		&delegation_module, &files_module, &maths_module,    &wiki_module, &locate_module,
		&platform_module,   &web_module,   &terminal_module, NULL,
	};

	return modules;
}
