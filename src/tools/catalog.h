/* Every built-in module. Adding one takes its file, a line here and a line in catalog.c. */
#pragma once

#include "toolbox/tool.h"

extern const Module delegation_module;
extern const Module files_module;
extern const Module maths_module;
extern const Module wiki_module;
extern const Module locate_module;
extern const Module platform_module;
extern const Module web_module;
extern const Module site_module;
extern const Module shell_module;
extern const Module upstream_module;
extern const Module reload_module;
extern const Module config_module;
extern const Module team_module;
extern const Module usage_module;
extern const Module team_terminal_module;
extern const Module terminal_module;

/* All of them, ending with NULL. */
const Module *const *catalog_modules(void);
