/*
 * The dashboard's event stream. Each event is an object with a `kind`. Most only name what is out
 * of date, so a browser that has missed some fetches its data again, and nothing is kept for it but
 * the replies that are being generated. Thread-safe.
 */
#pragma once

#include "transport/exchange.h"

typedef struct News News;

News *news_new(Gateway *gateway, Channels *channels);

/* When every stream has ended. */
void news_free(News *news);

/* Responds with the news of `user`, or with NULL all news, until either side hangs up. */
enum MHD_Result news_stream(News *news, const Exchange *exchange, const char *user);
