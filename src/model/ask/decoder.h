/* From the bytes of a server's response to a reply. Knows nothing of connections or clocks. */
#pragma once

#include "model/draft.h"
#include "model/question.h"

typedef struct Decoder Decoder;

/* `question` must outlive it. */
Decoder *decoder_new(const Question *question);
void decoder_free(Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_free)

/* Takes the next bytes of an event stream or a JSON body. Returns false when it wants no more. */
bool decoder_feed(Decoder *decoder, const char *bytes, gsize length);

/* Takes the body of an error, which came in place of a stream. */
void decoder_fail(Decoder *decoder, const char *body);

const Draft *decoder_draft(const Decoder *decoder);
bool decoder_is_reasoning(const Decoder *decoder);

/* Fills `reply`, apart from its times. `max_tokens` is what the request allowed; 0 for any. */
bool decoder_finish(Decoder *decoder, int max_tokens, Reply *reply, GError **error);
