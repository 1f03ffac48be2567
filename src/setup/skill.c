#include "setup/skill.h"

#include "base/text.h"
#include "base/textfile.h"
#include "setup/host.h"
#include "setup/markup.h"

#define BEGIN "<!-- geselle connect keeps the text from here up to date -->"
#define END "<!-- up to here -->"

static const char head[] =
	"---\n"
	"name: geselle\n"
	"description: When and how to hand work to the free local model through Geselle. Use it "
	"before making the same change in many files, or reading a long log, diff or output.\n"
	"---\n\n";

static const char body[] = BEGIN
	"\n"
	"# Delegating to the local model\n\n"
	"It is slow and small, and costs you no tokens. Two kinds of work pay.\n\n"
	"The same change in many files, with a check that fails for each until it is done:\n\n"
	"    delegate_to_slave {\"task\": \"Add docstrings to {file}\", \"each\": "
	"[\"src/**/*.py\"],\n"
	"                       \"check\": \"ruff check --select D103 {file}\"}\n\n"
	"Reading a lot to learn a little. Ask with words that the text has, and add "
	"`\"whole\": true` for a summary:\n\n"
	"    delegate_reading {\"question\": \"Why does the build fail?\", \"output_of\": "
	"\"make\"}\n\n"
	"A single job pays only when a check proves it, and you would have to read much to do "
	"it:\n\n"
	"    delegate_to_slave {\"task\": \"test_total fails; fix it\", \"edit\": "
	"[\"src/cart.py\"],\n"
	"                       \"check\": \"pytest -q tests/test_cart.py\"}\n\n"
	"Do it yourself when the edit is small and you know the place, when `grep`, `sed` or a "
	"linter's own fix will do, and when it takes design or no check can judge it.\n\n"
	"The receipt is measured; only its `answer:` is the model's word. `job_control` can `undo` "
	"a "
	"job, and `retry` its failed files with a hint.\n" END;

char *skill_locate(const char *folder)
{
	g_autofree char *expanded = path_expand(folder);

	return g_build_filename(expanded, "geselle", "SKILL.md", NULL);
}

bool skill_install(const char *path, SkillOutcome *outcome, GError **error)
{
	g_autofree char *before = host_read(path, error);
	g_autoptr(GString) text = g_string_new(before);
	const char *begin = strstr(text->str, BEGIN), *end = begin ? strstr(begin, END) : NULL;

	if (!before)
		return false;
	if (end)
		markup_replace(text, begin - text->str, end + strlen(END) - text->str, body);
	else if (text_is_blank(before))
		g_string_printf(text, "%s%s\n", head, body);
	*outcome = !g_str_equal(text->str, before) ? SKILL_WRITTEN
		   : end			   ? SKILL_CURRENT
						   : SKILL_FOREIGN;
	return *outcome != SKILL_WRITTEN || textfile_write(path, text->str, error);
}
