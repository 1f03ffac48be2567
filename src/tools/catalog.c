#include "tools/catalog.h"

#pragma weak delegation_module
#pragma weak files_module
#pragma weak maths_module
#pragma weak wiki_module
#pragma weak locate_module
#pragma weak platform_module
#pragma weak web_module
#pragma weak terminal_module

const Module *const *catalog_modules(void)
{
	static const Module *present[9];
	const Module *const all[] = { &delegation_module, &files_module,   &maths_module,
				      &wiki_module,	  &locate_module,  &platform_module,
				      &web_module,	  &terminal_module };

	for (guint i = 0, count = 0; i < G_N_ELEMENTS(all); i++) {
		if (all[i])
			present[count++] = all[i];
	}
	return present;
}
