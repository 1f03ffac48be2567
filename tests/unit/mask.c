#include "base/mask.h"

#include "base/text.h"

#define KEY "[masked:key]"

static Masker *masker;

/* Keys are put together here, so that no scanner finds one in this file. */
static char *spell_out(const char *sketch)
{
	GString *text = g_string_new(sketch);

	g_string_replace(text, "<line>", "<16><16><16><16>", 0);
	g_string_replace(text, "<16>", "aB3dE6gH9jK2mN5p", 0);
	g_string_replace(text, "<begin>", "-----BEGIN RSA <label>-----", 0);
	g_string_replace(text, "<end>", "-----END RSA <label>-----", 0);
	g_string_replace(text, "<label>", "PRIVATE KEY", 0);
	return g_string_free(text, FALSE);
}

/* However much of the text has come, what is shown is a start of the whole text's masked form. */
static void expect_no_glimpse(const char *text, const char *masked)
{
	for (gsize length = 0; length <= strlen(text); length++) {
		g_autofree char *start = g_strndup(text, length);
		g_autofree char *shown = mask_unfinished(masker, start);

		if (!g_str_has_prefix(masked, shown))
			g_error("'%s' shows as '%s'", start, shown);
	}
}

/* A NULL `wanted` means that nothing changes. */
static void expect(const char *sketch, const char *wanted)
{
	g_autofree char *text = spell_out(sketch), *result = spell_out(wanted ? wanted : sketch);
	g_autofree char *once = mask_text(masker, text), *twice = mask_text(masker, once);
	g_autofree char *exact = g_memdup2(text, strlen(text));

	g_assert_cmpstr(once, ==, result);
	g_assert_cmpstr(twice, ==, once);
	expect_no_glimpse(text, once);
	g_assert_true(mask_would_hide(masker, exact, strlen(text)) == (wanted != NULL));
}

static void test_values(void)
{
	expect("", NULL);
	expect("hunter2", NULL);
	expect("a hunter22 b hunter22", "a [masked:password] b [masked:password]");
	expect("hunter22-and-more", "[masked:LONG]");
	expect("xhunter22tail!!x", "x[masked:password]x");
	expect("password [masked:password]", "[masked:WORD] [masked:password]");
	expect("[masked:hunter22]", "[masked:[masked:password]]");
	expect("1: first line\r\n2: second line\n        x",
	       "1: [masked:LINES]\r\n2: [masked:LINES]\n        x");
	expect("u:p%40%22s%2Fw%20d@host", "u:[masked:ODD]@host");
	expect("\"p@\\\"s/w d\" \"p@\\\"s\\/w d\"", "\"[masked:ODD]\" \"[masked:ODD]\"");
}

static void test_shapes(void)
{
	strv_foreach(key, STRINGS("sk-<16><16>", "sk-ant-api03-<16>_<16>-<16>", "sk_live_<16>",
				  "ghp_<16><16>abcd", "github_pat_<16>_<16><16>", "glpat-<16>abcd",
				  "xoxb-1234-5678-<16>", "AKIA<16>", "AIza<16><16>abc",
				  "hf_<16><16>", "npm_<16><16>abcd", "eyJ<16>.eyJ<16>.<16>")) {
		strv_foreach(lead, STRINGS("", "KEY=", "MY_", "\"a\\n", "Bearer%20", "\033[31m")) {
			g_autofree char *text = g_strconcat(*lead, *key, ". End", NULL);
			g_autofree char *wanted = g_strconcat(*lead, KEY ". End", NULL);

			expect(text, wanted);
		}
	}
	expect("hunter22ghp_<16><16>", "[masked:password]" KEY);
	expect("task-<16><16> sk-learn-is-a-library-for-python-3 npm_config_update_notifier", NULL);
	expect("ASIAPACIFICSALESREGIONTOTAL hf_hub_download eyJ<16><16>", NULL);
	expect("gsl_<16><16><16> gsl_<16>", KEY " gsl_<16>");
}

static void test_addresses(void)
{
	expect("\turl = https://me:horse@git.example/a/b\n",
	       "\turl = https://me:" KEY "@git.example/a/b\n");
	expect("origin\thttp://me:p@ss!@nas/b.git (push)",
	       "origin\thttp://me:" KEY "@nas/b.git (push)");
	expect("url=https://<16><16>@git.example/a ", "url=https://" KEY "@git.example/a ");
	expect("url=https://<16><16>:x-oauth-basic@h ", "url=https://" KEY ":x-oauth-basic@h ");
	expect("index-url = https://:open-sesame@h/simple",
	       "index-url = https://:" KEY "@h/simple");
	expect("db(\"postgres://app:<16>@db.example/x\")",
	       "db(\"postgres://app:" KEY "@db.example/x\")");
	expect("url = https://me:hunter22@h/a.git", "url = https://me:[masked:password]@h/a.git");
	expect("DATABASE_URL=postgres://app:app@db/x redis://:<16>@localhost:6379", NULL);
	expect("https://me:${TOKEN}@h/a.git https://me:$T@h/a.git https://u:%s@h/a.git", NULL);
	expect("url = \"http://alice:wonder@host/\" https://user:pass@h/a.git", NULL);
	expect("url = https://me@h/a.git ssh://git@h:22/a.git https://h:8080/@scope/a", NULL);
}

static void test_settings(void)
{
	expect("//r.example/:_authToken=a-b-c-d\r\n", "//r.example/:_authToken=" KEY "\r\n");
	expect("_auth = \"<16>==\"\n+_auth=dXNlcg==", "_auth = \"" KEY "\"\n+_auth=" KEY);
	expect("//r.example/:_password=cGFzcw== ", "//r.example/:_[masked:WORD]=" KEY " ");
	expect("  npmAuthToken: <16>\n", "  npmAuthToken: " KEY "\n");
	expect("npmAuthIdent: \"me:open sesame\"", "npmAuthIdent: \"" KEY "\"");
	expect("\"//r.example/:_authToken\" \"sesame\"\n_auth \"sesame\"",
	       "\"//r.example/:_authToken\" \"" KEY "\"\n_auth \"" KEY "\"");
	expect("registry \"https://me:sesame@r.example\"",
	       "registry \"https://me:" KEY "@r.example\"");
	expect("BUNDLE_GEMS__EXAMPLE: \"me:sesame\"\nBUNDLE_HTTPS://A__B/C/: me:sesame\n",
	       "BUNDLE_GEMS__EXAMPLE: \"" KEY "\"\nBUNDLE_HTTPS://A__B/C/: " KEY "\n");
	expect("BUNDLE_PATH: \"vendor/bundle\"\nBUNDLE_BUILD__PG: \"--with-pg\"\n", NULL);
	expect("BUNDLE_A__B: ${{ secrets.A }}\nBUNDLE_A__B=\"$TOKEN\"\nBUNDLE_A__B", NULL);
	expect("npmAuthToken: \"${NPM_TOKEN}\"\n{ \"_auth\": \"handler\" }\n_auth \"", NULL);
	expect("http.extraheader=AUTHORIZATION: basic eDpQ<16>\n",
	       "http.extraheader=AUTHORIZATION: basic " KEY "\n");
	expect("//r.example/:_authToken=${NPM_TOKEN}\n_auth = make_client\n", NULL);
	expect("this._authToken=response1\nuse_auth=sha256sum\n_auth = Auth2Client(x)\n", NULL);
}

static void test_fingerprints(void)
{
	g_autoptr(Masker) bare = mask_new(NULL);
	g_autoptr(Masker) later = mask_extend(bare, mask_fingerprints(masker));
	g_autoptr(Masker) same = mask_extend(masker, mask_fingerprints(later));
	g_autofree char *all = strv_join(mask_fingerprints(later), "\n");
	g_autofree char *masked = mask_text(later, "hunter23 hunter22 p%40%22s%2Fw%20d");

	g_assert_cmpstr(masked, ==, "hunter23 [masked:password] [masked:ODD]");
	g_assert_null(strstr(all, "hunter"));
	g_assert_true(same == masker);
}

static void test_private_keys(void)
{
	expect("<begin>\n<line>\r\n<line>\nQUJD\n<end>\n<line>",
	       "<begin>\n" KEY "\r\n" KEY "\n" KEY "\n<end>\n<line>");
	expect("\"<begin>\\n<line>\\nQUJDQQ==\\n<end>\"",
	       "\"<begin>\\n" KEY "\\n" KEY "\\n<end>\"");
	expect("-<begin>\n-<line>\n+<line>\n-<end>", "-<begin>\n-" KEY "\n+" KEY "\n-<end>");
	expect("k:8:<begin>\nk:9:<line>\nk:10:QUJD\nk:11:<end>",
	       "k:8:<begin>\nk:9:" KEY "\nk:10:" KEY "\nk:11:<end>");
	expect("<begin>\nProc-Type: 4,ENCRYPTED\n\n<line>\n",
	       "<begin>\nProc-Type: 4,ENCRYPTED\n\n" KEY "\n");
	expect("cut\n<line>\n<line>\nQUJD\n<end>", "cut\n" KEY "\n" KEY "\n" KEY "\n<end>");
	expect("if (line == \"<begin>\") return parse(line, \"<end>\");", NULL);
	expect("-----BEGIN CERTIFICATE-----\n<line>\n-----END CERTIFICATE-----\n", NULL);
}

/* Text that would make a backtracking search give up must not cover for the key after it. */
static void test_hostile_text(void)
{
	strv_foreach(piece, STRINGS("sk-", "eyJ-", "<begin>", "<end>", "<begin>a-",
				    "[masked:", "-_auth=", "://a:b@c")) {
		g_autofree char *unit = spell_out(*piece), *key = spell_out(" ghp_<16><16>");
		g_autoptr(GString) text = g_string_new_len("\0\xff", 2);

		while (text->len < 200000)
			g_string_append(text, unit);
		g_assert_true(mask_apply(masker, g_string_append(text, key)));
		g_assert_cmpstr(text->str + text->len - strlen(KEY), ==, KEY);
	}
}

static void test_random_text(void)
{
	Strings pieces =
		STRINGS("<begin>", "<end>", "<line>", "<16>", "\n", "\\n", "+", "-", " ", ".",
			"sk-", "eyJ", "hunter22", "tail!!", "password", "[masked:", "]");
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);

	for (int round = 0; round < 3000; round++) {
		g_autoptr(GString) sketch = g_string_new(NULL);
		g_autofree char *text = NULL, *masked = NULL;
		g_auto(GStrv) before = NULL, after = NULL;

		for (int i = 0; i < 12; i++)
			g_string_append(sketch, pieces[g_rand_int_range(dice, 0, 17)]);
		text = spell_out(sketch->str);
		masked = mask_text(masker, text);
		before = g_strsplit(text, "\n", -1);
		after = g_strsplit(masked, "\n", -1);
		g_assert_null(strstr(masked, "hunter22"));
		g_assert_cmpuint(g_strv_length(before), ==, g_strv_length(after));
		g_assert_false(mask_would_hide(masker, masked, strlen(masked)));
	}
}

static void test_unfinished(void)
{
	g_autofree char *word = mask_unfinished(masker, "use hunter22 and then someth");
	g_autofree char *phrase = mask_unfinished(masker, "on the first l");

	g_assert_cmpstr(word, ==, "use [masked:password] and then ");
	g_assert_cmpstr(phrase, ==, "on the ");
}

int main(int argc, char **argv)
{
	g_autoptr(GHashTable) secrets = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(Masker) own = NULL;

	g_hash_table_insert(secrets, "password", "hunter22");
	g_hash_table_insert(secrets, "LONG", "hunter22-and-more");
	g_hash_table_insert(secrets, "OVERLAP", "22tail!!");
	g_hash_table_insert(secrets, "WORD", "password");
	g_hash_table_insert(secrets, "LINES", "first line\n        \n  second line\n}");
	g_hash_table_insert(secrets, "ODD", "p@\"s/w d");
	masker = own = mask_new(secrets);
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/mask/values", test_values);
	g_test_add_func("/mask/shapes", test_shapes);
	g_test_add_func("/mask/addresses", test_addresses);
	g_test_add_func("/mask/settings", test_settings);
	g_test_add_func("/mask/fingerprints", test_fingerprints);
	g_test_add_func("/mask/private-keys", test_private_keys);
	g_test_add_func("/mask/unfinished", test_unfinished);
	g_test_add_func("/mask/hostile-text", test_hostile_text);
	g_test_add_func("/mask/random-text", test_random_text);
	return g_test_run();
}
