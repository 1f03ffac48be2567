/* Which network addresses belong to the public Internet. A pure function. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

/*
 * False for loopback, private, link-local, shared, multicast, reserved and unspecified addresses,
 * also where an IPv6 address carries one of them, and for every family but IPv4 and IPv6.
 */
bool address_is_public(const struct sockaddr *address);
