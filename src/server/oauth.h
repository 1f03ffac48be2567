/*
 * MCP's authorization flow, with the gateway as its own authorization server: OAuth 2.1 with PKCE
 * for public clients, and RFCs 9728, 8414, 7591, 8707 and 9207. Each function answers one route.
 */
#pragma once

#include "server/access.h"

#define OAUTH_RESOURCE "/.well-known/oauth-protected-resource"
#define OAUTH_SERVER "/.well-known/oauth-authorization-server"
#define OAUTH_REGISTER "/oauth/register"
#define OAUTH_AUTHORIZE "/oauth/authorize"
#define OAUTH_TOKEN "/oauth/token"

enum MHD_Result oauth_describe_resource(Arrival *arrival);
enum MHD_Result oauth_describe_server(Arrival *arrival);
enum MHD_Result oauth_register(Arrival *arrival);

/* Shows the command that approves the request, and once it has been run, redirects with a code. */
enum MHD_Result oauth_authorize(Arrival *arrival);

enum MHD_Result oauth_token(Arrival *arrival);

/* The WWW-Authenticate that sends a refused MCP client to the flow; NULL where there is none. */
char *oauth_challenge(const Arrival *arrival);
