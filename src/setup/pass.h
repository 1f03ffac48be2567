/* The token that `connect` gives a client. */
#pragma once

#include "config/config.h"

typedef struct {
	char *name, *secret;
	bool fresh;
} Pass;

void pass_clear(Pass *pass);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pass, pass_clear)

/*
 * Fills the zeroed `pass` with a token for just these endpoints: one that `settings`, the text of
 * the client's file, holds already, or else a new one named after the client. Revokes none.
 */
bool pass_get(const Config *config, const char *client, Strings endpoints, const char *settings,
	      Pass *pass, GError **error);

/* Takes back a fresh token that reached nobody. */
void pass_withdraw(const Config *config, const Pass *pass);
