/* The Streamable HTTP transport. It keeps no sessions, so a restart cannot lose one. */
#pragma once

#include "server/exchange.h"

/* Answers a POST, with JSON or, when a call waits, with a stream. */
enum MHD_Result streamable_post(Exchange *exchange, Session *session);

/* Answers a DELETE by cancelling what the session still waits for. */
enum MHD_Result streamable_delete(Exchange *exchange, Session *session);
