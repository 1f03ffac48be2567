/*
 * The HTTP+SSE transport of 2024-11-05: a GET opens the stream of responses and names the address
 * for POSTs. The ids of its events are session tickets, so that a client which reconnects, even to
 * a new gateway, is in its old session again.
 */
#pragma once

#include "transport/exchange.h"

/* The open streams. Thread-safe. */
typedef struct SseStreams SseStreams;

SseStreams *sse_streams_new(void);
void sse_streams_free(SseStreams *streams);

enum MHD_Result sse_open(SseStreams *streams, Exchange *exchange, Session *session);

/* A POST that belongs to no stream is answered as Streamable HTTP would. */
enum MHD_Result sse_post(SseStreams *streams, Exchange *exchange, Session *session);
