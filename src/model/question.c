#include "model/question.h"

void reply_clear(Reply *reply)
{
	g_clear_pointer(&reply->message, message_free);
	g_clear_pointer(&reply->doubtful, message_free);
	g_clear_pointer(&reply->odds, g_array_unref);
	g_free(reply->model);
	*reply = (Reply){ 0 };
}
