/* Reads a stream of server-sent events, however its bytes are cut into pieces. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Gets each event; `name` is "" when it has none. Returning false stops the reader. */
typedef bool (*SseHandler)(void *data, const char *name, const char *text, gsize length);

typedef struct SseReader SseReader;

/* `max_bytes` bounds one event. The field `error:` of older llama-servers is an event "error". */
SseReader *sse_new(gsize max_bytes, SseHandler handler, void *data);
void sse_free(SseReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SseReader, sse_free)

/* Returns false when the handler did, and with ERR_LIMIT when an event is too large. */
bool sse_feed(SseReader *reader, const char *bytes, gsize length, GError **error);

/* For resuming: the id of the last whole event, or NULL; and the wait that the stream asked for. */
const char *sse_last_id(const SseReader *reader);
int sse_retry_milliseconds(const SseReader *reader, int fallback);

/* Drops what is left of a broken stream, to read the one that resumes it. */
void sse_restart(SseReader *reader);

/* Hands over the event that the stream ended in, if any. It may be cut off. */
void sse_flush(SseReader *reader);
