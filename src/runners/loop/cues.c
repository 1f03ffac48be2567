#include "runners/loop/cues.h"

#include "base/text.h"

#define CHANGED_EN                                                                                 \
	"(?:created|written|wrote|saved|updated|edited|modified|changed|fixed|added|replaced|"     \
	"renamed|removed|deleted|implemented|corrected|applied)"
#define CHANGED_DE                                                                                 \
	"(?:erstellt|geschrieben|gespeichert|aktualisiert|geändert|behoben|hinzugefügt|ersetzt|" \
	"umbenannt|entfernt|angelegt)"

#define SENTENCE "(?:^|[.!?:]\\s+|\\n)(?:please |bitte )?"
#define FILE_NAME "[\\w/-]+\\.[a-z]\\w{0,4}\\b"

/* The more particular a cue, the higher its level. */
static const struct {
	const char *tool;
	int level;
	const char *words;
} suggestions[] = {
	{ "edit", 2,
	  "fix|chang|replac|renam|updat|modif|add|remov|implement|refactor|correct|set\\b|"
	  "änder|beheb|ersetz|ergänz" },
	{ "write", 2, "creat|writ|sav|generat|new file|erstell|schreib|speicher" },
	{ "cat", 2, FILE_NAME },
	{ "grep", 2, "find|search|where|which file|occur|usage|renam|suche|wo\\b" },
	{ "ls", 2, "list\\b|folder|director|ordner|verzeichnis" },
	{ "rechnen", 1, "calculat|comput|rechne|\\d\\s*[-+*/^×]\\s*\\d|\\d.*\\bhow (?:many|much)" },
	{ "statistik", 3,
	  "mean\\b|median|average|deviation|varianc|quartil|mittelwert|durchschnitt" },
	{ "umrechnen", 3, "convert|umrechn|rechne .* um\\b" },
	{ "differenziere", 3, "deriv|differenti|ableit" },
	{ "integriere", 3, "integra|antideriv|stammfunktion" },
	{ "wiki_suche", 3, "wiki|look up|nachschlag" },
	{ "wiki_lesen", 1, "wiki|article|artikel" },
	{ "web_search", 2, "search|web\\b|online|latest" },
	{ "web_fetch", 3, "https?://" },
};

static bool matches(const char *pattern, const char *text)
{
	return g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0);
}

int cues_suggest_tool(const char *task, const char *tool)
{
	g_autofree char *named =
		g_strdup_printf("`%s`|\\b%s tool\\b|\\b(?:use|call|with) %s\\b", tool, tool, tool);

	if (matches(named, task))
		return CUES_NAMED;
	for (guint i = 0; i < G_N_ELEMENTS(suggestions); i++) {
		g_autofree char *verbs = NULL;

		if (!g_str_equal(suggestions[i].tool, tool))
			continue;
		verbs = g_strdup_printf("\\b(?:%s)", suggestions[i].words);
		return matches(verbs, task) ? suggestions[i].level : 0;
	}
	return 0;
}

bool cues_order_change(const char *task)
{
	return matches(SENTENCE "(?:fix|change|replace|rename|update|modify|add|remove|implement|"
				"refactor|correct|ändere|behebe|ersetze|ergänze)\\b",
		       task);
}

bool cues_order_creation(const char *task)
{
	return matches("^(?:please |bitte )?(?:create|write|erstelle|schreibe) "
		       "(?:(?:a|the|new|eine|die|neue) )*(?:(?:file|datei) |" FILE_NAME ")",
		       task);
}

bool cues_order_addition(const char *task)
{
	return matches(SENTENCE "(?:add|append|ergänze)\\b.*\\bto " FILE_NAME, task) &&
	       !matches("\\b(?:fix|chang|renam|updat|modif|argument|parameter|field)", task);
}

bool cues_allow_loss(const char *task)
{
	return matches(
		"\\b(?:remov|delet|drop|replac|rewrit|overwrit|simplif|shorten|refactor|merg|mov|"
		"clean|entfern|lösch|ersetz|überschreib)",
		task);
}

GStrv cues_find_files(const char *task)
{
	g_auto(GStrv) parts =
		g_regex_split_simple("([\\w./~-]*" FILE_NAME ")", task, G_REGEX_CASELESS, 0);
	GStrv paths = NULL;

	/* Text and matches alternate. */
	for (guint i = 1, count = g_strv_length(parts); i < count; i += 2)
		strv_add(&paths, parts[i]);
	return paths;
}

bool cues_announce(const char *reply)
{
	return matches("(?:^|[.!:,]\\s+|\\n)(?:(?:now|next|first|then|so),? )?"
		       "(?:I(?:'|’)ll|I will|I(?:'|’| a)m going to|I need to|let me|let(?:'|’)s|"
		       "ich werde|(?:jetzt|nun|zuerst) werde ich)"
		       " (?!know|not|never|be |leave|keep|nicht)(?:[^.!?\\n]|\\.\\w)*[.:…]*\\s*\\z",
		       reply);
}

bool cues_claim_change(const char *reply, bool passive)
{
	if (matches("\\bI(?:'ve|’ve| have)? (?:now |just |also |successfully )?" CHANGED_EN
		    "\\b(?! no)"
		    "|\\bich habe (?:(?!nicht|kein)(?:[^.]|\\.\\w))*" CHANGED_DE,
		    reply))
		return true;
	return passive && !matches("\\b(?:no|nothing|none)\\b[^.]* been\\b", reply) &&
	       matches("\\bha(?:s|ve) been (?:successfully )?" CHANGED_EN "\\b"
		       "|\\bsuccessfully " CHANGED_EN "\\b|\\b" CHANGED_EN " successfully"
		       "|^\\W*(?:done\\W+)?" CHANGED_EN "\\b",
		       reply);
}
