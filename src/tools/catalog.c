#include "tools/catalog.h"

const Module *const *catalog_modules(void)
{
	static const Module *const modules[] = {
		&delegation_module, &files_module,  &maths_module,
		&wiki_module,	    &locate_module, &platform_module,
		&web_module,	    &site_module,   &shell_module,
		&upstream_module,   &reload_module, &config_module,
		&team_module,	    &usage_module,  &team_terminal_module,
		&terminal_module,   NULL,
	};

	return modules;
}
