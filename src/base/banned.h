/* Included before every source file: string functions that cannot be told a buffer's size. */
#pragma once

#include <stdio.h>
#include <string.h>

#undef sprintf
#undef vsprintf
#pragma GCC poison strcpy strcat strncpy strncat sprintf vsprintf strtok
