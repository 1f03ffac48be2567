#include "agent/cues.h"

#include <glib.h>

#define CHANGED_EN                                                                                 \
	"(?:created|written|wrote|saved|updated|edited|modified|changed|fixed|added|replaced|"     \
	"renamed|removed|deleted|implemented|corrected|applied)"
#define CHANGED_DE                                                                                 \
	"(?:erstellt|geschrieben|gespeichert|aktualisiert|geändert|behoben|hinzugefügt|ersetzt|" \
	"umbenannt|entfernt|angelegt)"

static const struct {
	const char *tool, *verbs;
} suggestions[] = {
	{ "edit", "fix|chang|replac|renam|updat|modif|add|remov|implement|refactor|correct|set\\b|"
		  "änder|beheb|ersetz|ergänz" },
	{ "write", "creat|writ|sav|generat|new file|erstell|schreib|speicher" },
	{ "cat", "read|show|open|content|explain|summar|what|which|fix|chang|updat|lies|zeig" },
	{ "grep", "find|search|where|which file|occur|usage|renam|such|wo\\b" },
	{ "ls", "list|folder|director|ordner|verzeichnis" },
	{ "rechnen", "calculat|comput|how much|rechne|\\d\\s*[-+*/^×]\\s*\\d" },
	{ "statistik", "mean|median|average|deviation|varian|quartil|mittelwert|durchschnitt" },
	{ "umrechnen", "convert|umrechn" },
	{ "differenziere", "deriv|differenti|ableit" },
	{ "integriere", "integra|antideriv|stammfunktion" },
	{ "wiki_suche", "wiki|look up|nachschlag" },
	{ "wiki_lesen", "wiki|article|artikel" },
	{ "web_search", "search|web\\b|online|latest" },
	{ "web_fetch", "https?://|page|seite" },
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
		return 2;
	for (guint i = 0; i < G_N_ELEMENTS(suggestions); i++) {
		g_autofree char *verbs = NULL;

		if (!g_str_equal(suggestions[i].tool, tool))
			continue;
		verbs = g_strdup_printf("\\b(?:%s)", suggestions[i].verbs);
		return matches(verbs, task);
	}
	return 0;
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
