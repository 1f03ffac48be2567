/* What is said in the owner's Telegram chat, in both directions. A Chat belongs to one thread. */
#pragma once

#include "toolbox/tool.h"

typedef struct {
	const Services *services;
	Config *config;
	GCancellable *cancel;
	GMutex *sending; /* shared; held from a notice's sending until its name is stored */
	gint64 offset;	 /* confirms the updates before it; 0 when there is none to confirm */
	int retry_after; /* the seconds that the last failure asks to wait */
} Chat;

/* Sends the oldest notice. Returns false on an error, and with none when all are sent. */
bool chat_send_next(Chat *chat, GError **error);

/* One long poll. The owner's replies become messages; other chats are ignored. */
bool chat_poll(Chat *chat, GError **error);
