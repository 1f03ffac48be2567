/* The files of web/, which cmake/web.cmake compiles into the binary. Thread-safe. */
#pragma once

#include "transport/exchange.h"

/* Responds with the file that the request names, or with 404. */
enum MHD_Result dashboard_send_file(const Exchange *exchange);
