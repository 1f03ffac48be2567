#include "model/odds.h"

/* Only code that is short enough to be written again is asked for its odds. */
#define MAX_TOKENS 8192
#define MAX_TOKEN_BYTES 256

static void token_clear(void *data)
{
	TokenOdds *token = data;

	g_free(token->text);
	for (int i = 0; i < ODDS_CHOICES; i++)
		g_free(token->choices[i].text);
}

GArray *odds_new(void)
{
	GArray *odds = g_array_new(FALSE, FALSE, sizeof(TokenOdds));

	g_array_set_clear_func(odds, token_clear);
	return odds;
}

static char *read_text(json_object *entry)
{
	const char *text = json_get_string(entry, "token");

	return g_strndup(text ? text : "", text ? strnlen(text, MAX_TOKEN_BYTES) : 0);
}

void odds_take(GArray *odds, json_object *logprobs)
{
	json_object *entries = json_get(logprobs, "content", json_type_array);

	for (gsize i = 0; i < json_length(entries) && odds->len < MAX_TOKENS; i++) {
		json_object *entry = json_object_array_get_idx(entries, i);
		json_object *top = json_get(entry, "top_logprobs", json_type_array);
		TokenOdds token = { read_text(entry) };

		for (gsize j = 0; j < MIN(json_length(top), ODDS_CHOICES); j++) {
			json_object *choice = json_object_array_get_idx(top, j);

			token.choices[j] = (Choice){
				read_text(choice),
				json_object_get_double(json_object_object_get(choice, "logprob")),
			};
		}
		g_array_append_val(odds, token);
	}
}
