#include "sites/fault.h"

#include "base/error.h"

#define QUOTED_BYTES 160
#define APPLICATION_PASSWORD_LENGTH 24
#define PASS_HEADER "SetEnvIf Authorization \"(.*)\" HTTP_AUTHORIZATION=$1"

bool fault_name_role(const Site *site, json_object *user, const char *deed, GError **error)
{
	g_autofree char *who = site_describe_user(site, user);

	return error_set(error, ERR_DENIED, "%s may not %s; that takes a user with another role",
			 who, deed);
}

/* The reply to a question about the fault, or NULL if that is no success either. */
static json_object *probe(Site *site, const SiteRequest *request)
{
	g_auto(HttpResponse) response = { 0 };
	g_autoptr(json_object) reply = NULL;

	if (!site_exchange(site, request, &response, &reply, NULL) || response.status != 200)
		return NULL;
	return g_steal_pointer(&reply);
}

/* ---- Replies that are not the API's ---- */

static bool report_redirect(const HttpResponse *response, GError **error)
{
	g_autofree char *bare = http_redact(response->location);
	g_autofree char *shown = text_excerpt(bare, QUOTED_BYTES);

	return error_set(error, ERR_FAILED,
			 "it redirects to %s, and the password follows no redirect; if that is the "
			 "home page, make it the site's 'url'",
			 shown);
}

static char *describe_page(const HttpResponse *response)
{
	const char *start = strcasestr(response->body->str, "<title>");
	g_autofree char *title = NULL, *shown = NULL;

	if (!start)
		return g_strdup_printf("HTTP %d", response->status);
	start += strlen("<title>");
	title = g_strndup(start, strcspn(start, "<"));
	shown = text_excerpt(g_strstrip(title), 60);
	return g_strdup_printf("HTTP %d, \"%s\"", response->status, shown);
}

static bool report_page(const HttpResponse *response, GError **error)
{
	g_autofree char *page = describe_page(response);
	int status = response->status;

	if ((g_str_has_prefix(response->content_type ?: "", "application/json") &&
	     response->body->len > 0) ||
	    (status / 100 == 2 &&
	     g_regex_match_simple("[]}]\\s*\\z", response->body->str, G_REGEX_RAW, 0)))
		return error_set(error, ERR_UNAVAILABLE,
				 "other text spoils its JSON; a plugin or the theme prints "
				 "warnings, so switch off PHP's display_errors");
	if (status == 401)
		return error_set(error, ERR_FAILED,
				 "the web server asks for a password of its own (%s); exempt "
				 "requests with 'rest_route' from that",
				 page);
	if (status == 413)
		return error_set(error, ERR_LIMIT,
				 "the request is too large for the web server; send less");
	if (status == 200 || status == 404)
		return error_set(
			error, ERR_FAILED,
			"a web page came in place of JSON (%s); REST is switched off, a "
			"firewall asks for a browser, or 'url' is not a WordPress home page",
			page);
	if (status / 100 == 5 && status != 503)
		return error_set(error, ERR_UNAVAILABLE,
				 "the server failed (%s); try again, or see the host's error log",
				 page);
	return error_set(
		error, ERR_FAILED,
		"a firewall or a maintenance page answered in place of WordPress (%s); try "
		"later, or have the host allow this machine's requests with 'rest_route'",
		page);
}

/* ---- The API's own errors ---- */

static bool report_switched_off(const char *message, GError **error)
{
	return error_set(error, ERR_FAILED,
			 "REST is switched off, wholly or in part (\"%s\"); allow /wp/v2 for this "
			 "user in the plugin or the theme that blocks it",
			 message);
}

static bool report_passwords_off(GError **error)
{
	return error_set(
		error, ERR_FAILED,
		"application passwords are switched off; allow them in the security plugin, "
		"and see that WordPress knows that it is served over HTTPS");
}

static bool report_wrong_password(const Site *site, GError **error)
{
	return error_set(
		error, ERR_FAILED,
		"the password or the user name '%s' is wrong; make an application password "
		"in that user's profile, and store it with 'geselle secret set %s'",
		site->config->user, site->config->password_secret);
}

/* WordPress counts only its letters and digits. */
static bool could_be_application_password(const char *password)
{
	int count = 0;

	while (*password)
		count += g_ascii_isalnum(*password++);
	return count == APPLICATION_PASSWORD_LENGTH;
}

typedef enum {
	PASSWORD_UNTESTED,
	PASSWORD_RIGHT,
	PASSWORD_WRONG,
} Verdict;

/* XML-RPC takes the password in the body, which no host strips. Many switch it off. */
static Verdict try_password(const Site *site)
{
	g_autofree char *call = g_markup_printf_escaped(
		"<?xml "
		"version=\"1.0\"?><methodCall><methodName>wp.getUsersBlogs</methodName><params>"
		"<param><value>%s</value></param><param><value>%s</value></param>"
		"</params></methodCall>",
		site->config->user, site->password);
	HttpRequest request = { .body = call, .content_type = "text/xml" };
	g_auto(HttpResponse) response = { 0 };

	if (!site_send(site, "xmlrpc.php", request, &response, NULL))
		return PASSWORD_UNTESTED;
	if (strstr(response.body->str, "<name>blogid</name>"))
		return PASSWORD_RIGHT;
	return strstr(response.body->str, "<int>403</int>") ? PASSWORD_WRONG : PASSWORD_UNTESTED;
}

/* The REST API answers a wrong password just as it answers none. */
static bool report_anonymous(Site *site, const char *message, GError **error)
{
	g_autoptr(json_object) index = probe(site, &(SiteRequest){ "/", "_fields=authentication" });
	json_object *ways = json_get(index, "authentication", json_type_object);
	Verdict verdict =
		could_be_application_password(site->password) ? PASSWORD_UNTESTED : PASSWORD_WRONG;

	if (index && !json_get(ways, "application-passwords", json_type_object))
		return report_passwords_off(error);
	if (!verdict && site->is_thorough)
		verdict = try_password(site);
	if (verdict == PASSWORD_WRONG)
		return report_wrong_password(site, error);
	if (!index)
		return error_set(
			error, ERR_FAILED,
			"REST is switched off (\"%s\"), or is only for users and the password "
			"did not count; allow /wp/v2 in the plugin or the theme that blocks it",
			message);
	if (verdict == PASSWORD_RIGHT)
		return error_set(
			error, ERR_FAILED,
			"the password is right, but the host strips the Authorization header; "
			"add this line to .htaccess: " PASS_HEADER);
	return error_set(error, ERR_FAILED,
			 "the password is wrong, or the host strips the Authorization header; %s",
			 site->is_thorough
				 ? "make a new application password, and if that does not "
				   "help, add this line to .htaccess: " PASS_HEADER
				 : "'geselle doctor' may tell which");
}

static bool report_refusal(Site *site, const SiteRequest *request, const char *message,
			   GError **error)
{
	g_autoptr(json_object) user = probe(site, &site_user_request);

	return user ? fault_name_role(site, user, request->deed, error)
		    : report_switched_off(message, error);
}

/* To ask for drafts without the right to is a "bad parameter", with the true status inside. */
static int find_status(const HttpResponse *response, json_object *reply)
{
	strv_foreach(key, STRINGS("data", "details", "status", "data"))
		reply = json_get(reply, *key, json_type_object);
	return (int)json_get_int(reply, "status", response->status);
}

bool fault_check(Site *site, const SiteRequest *request, const HttpResponse *response,
		 json_object *reply, GError **error)
{
	const char *code = json_get_string(reply, "code");
	int status = find_status(response, reply);
	g_autofree char *message = NULL;

	if (response->status / 100 == 2 && reply)
		return true;
	if (response->location)
		return report_redirect(response, error);
	if (!code)
		return report_page(response, error);
	message = text_excerpt(json_get_string(reply, "message") ?: code, QUOTED_BYTES);
	if (strv_has(STRINGS("incorrect_password", "invalid_username", "invalid_email"), code))
		return report_wrong_password(site, error);
	if (g_str_has_prefix(code, "application_passwords_disabled"))
		return report_passwords_off(error);
	if (status == 401)
		return report_anonymous(site, message, error);
	if (status == 403)
		return report_refusal(site, request, message, error);
	if (g_str_equal(code, "rest_no_route"))
		return report_switched_off(message, error);
	if (strv_has(STRINGS("rest_post_invalid_id", "rest_post_invalid_page_number"), code))
		return error_set(error, ERR_NOT_FOUND, "there is nothing to %s", request->deed);
	return error_set(error, response->status / 100 == 5 ? ERR_FAILED : ERR_INVALID,
			 "WordPress did not %s: %s", request->deed, message);
}
