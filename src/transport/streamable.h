/* The Streamable HTTP transport. No request needs a session, so a restart fails none. */
#pragma once

#include "transport/exchange.h"

/* Answers a POST, with JSON or, when a call waits, with a stream. */
enum MHD_Result streamable_post(Exchange *exchange, Session *session);

/* Answers a session's GET with the stream of its notifications. */
enum MHD_Result streamable_get(Exchange *exchange, Session *session);

/* Answers a DELETE by cancelling what the session still waits for, and its subscriptions. */
enum MHD_Result streamable_delete(Exchange *exchange, Session *session);
