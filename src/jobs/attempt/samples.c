#include "jobs/attempt/samples.h"

#include "runners/runner.h"

typedef struct {
	Samples *all;
	int index;  /* 0 has the job's own slot */
	int tokens; /* atomic */
	GThread *thread;
	Reply reply;
} Sample;

struct Samples {
	Question question; /* with messages, opening and data of its own */
	Ticket *ticket;
	GAsyncQueue *ended;
	Sample *each;
	int count, taken;
};

static bool on_pulse(void *data, const Pulse *pulse)
{
	Sample *sample = data;

	g_atomic_int_set(&sample->tokens, pulse->tokens);
	return sample->index <= ticket_count_spare_slots(sample->all->ticket);
}

static bool is_tool(void *data, const char *name)
{
	const Question *question = &((Sample *)data)->all->question;

	return question->is_tool(question->data, name);
}

static bool is_complete(void *data, const char *content)
{
	const Question *question = &((Sample *)data)->all->question;

	return question->is_complete && question->is_complete(question->data, content);
}

static void *ask(void *data)
{
	Sample *sample = data;
	Question question = sample->all->question;

	question.on_pulse = on_pulse;
	question.is_tool = is_tool;
	question.is_complete = is_complete;
	question.data = sample;
	if (sample->index > 0) {
		question.seed = g_random_int_range(1, G_MAXINT);
		question.temperature = RUNNER_FREE_TEMPERATURE;
	}
	if (!model_ask(&question, &sample->reply, NULL))
		g_clear_pointer(&sample->reply.message, message_free);
	g_atomic_int_set(&sample->tokens, 0);
	g_async_queue_push(sample->all->ended, sample);
	return NULL;
}

static void *copy_message(const void *message, void *unused)
{
	return message_new(((const Message *)message)->role, ((const Message *)message)->content);
}

Samples *samples_start(const Question *question, gsize size, int count, Ticket *ticket)
{
	Samples *samples = g_new0(Samples, 1);

	*samples =
		(Samples){ *question, ticket, g_async_queue_new(), g_new0(Sample, count), count };
	samples->question.messages = g_ptr_array_copy(question->messages, copy_message, NULL);
	g_ptr_array_set_free_func(samples->question.messages, (GDestroyNotify)message_free);
	samples->question.opening = g_strdup(question->opening);
	samples->question.data = g_memdup2(question->data, size);
	samples->question.cancel = g_cancellable_new();
	for (int i = 0; i < count; i++) {
		samples->each[i] = (Sample){ samples, i };
		samples->each[i].thread = g_thread_new("sample", ask, &samples->each[i]);
	}
	return samples;
}

bool samples_match(const Samples *samples, const Question *question)
{
	const GPtrArray *own = samples->question.messages, *other = question->messages;

	for (guint i = 0; i < MIN(own->len, other->len); i++) {
		if (g_strcmp0(((Message *)own->pdata[i])->content,
			      ((Message *)other->pdata[i])->content) != 0)
			return false;
	}
	return own->len == other->len &&
	       g_strcmp0(samples->question.opening, question->opening) == 0;
}

bool samples_remain(const Samples *samples)
{
	return samples->taken < samples->count;
}

int samples_count_tokens(const Samples *samples)
{
	int tokens = 0;

	for (int i = 0; i < samples->count; i++)
		tokens += g_atomic_int_get(&samples->each[i].tokens);
	return tokens;
}

bool samples_take(Samples *samples, int milliseconds, Reply *reply)
{
	Sample *sample =
		g_async_queue_timeout_pop(samples->ended, milliseconds * G_TIME_SPAN_MILLISECOND);

	if (!sample)
		return false;
	g_thread_join(sample->thread);
	*reply = sample->reply;
	samples->taken++;
	return true;
}

void samples_cancel(Samples *samples)
{
	g_cancellable_cancel(samples->question.cancel);
}

void samples_free(Samples *samples)
{
	g_ptr_array_unref(samples->question.messages);
	g_free((char *)samples->question.opening);
	g_free(samples->question.data);
	g_object_unref(samples->question.cancel);
	g_async_queue_unref(samples->ended);
	g_free(samples->each);
	g_free(samples);
}
