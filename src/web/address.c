#include "web/address.h"

#include <glib.h>
#include <netinet/in.h>

#define CLOSED (-1)
#define OPEN 0

typedef struct {
	guint8 prefix[16];
	int bits;
	int verdict; /* CLOSED, OPEN, or the byte at which an IPv4 address stands that decides */
} Range;

/* From IANA's registries of special-purpose addresses. The first row that matches decides. */
static const Range ipv4[] = {
	{ { 0 }, 8, CLOSED },		      /* "this network" */
	{ { 10 }, 8, CLOSED },		      /* private */
	{ { 100, 64 }, 10, CLOSED },	      /* carrier-grade NAT, and many VPNs */
	{ { 127 }, 8, CLOSED },		      /* loopback */
	{ { 168, 63, 129, 16 }, 32, CLOSED }, /* Azure's host, as its guests see it */
	{ { 169, 254 }, 16, CLOSED },	      /* link-local */
	{ { 172, 16 }, 12, CLOSED },	      /* private */
	{ { 192, 0, 0 }, 24, CLOSED },	      /* protocol assignments */
	{ { 192, 0, 2 }, 24, CLOSED },	      /* documentation */
	{ { 192, 88, 99 }, 24, CLOSED },      /* 6to4 relays */
	{ { 192, 168 }, 16, CLOSED },	      /* private */
	{ { 198, 18 }, 15, CLOSED },	      /* benchmarking */
	{ { 198, 51, 100 }, 24, CLOSED },     /* documentation */
	{ { 203, 0, 113 }, 24, CLOSED },      /* documentation */
	{ { 224 }, 3, CLOSED },		      /* multicast, reserved, broadcast */
	{ { 0 }, 0, OPEN },
};

static const Range ipv6[] = {
	{ { [10] = 0xff, 0xff }, 96, 12 },	    /* IPv4-mapped */
	{ { 0x00, 0x64, 0xff, 0x9b }, 96, 12 },	    /* NAT64 */
	{ { 0x20, 0x02 }, 16, 2 },		    /* 6to4 */
	{ { 0x20, 0x01, 0x00 }, 23, CLOSED },	    /* protocol assignments, Teredo among them */
	{ { 0x20, 0x01, 0x0d, 0xb8 }, 32, CLOSED }, /* documentation */
	{ { 0x3f, 0xff }, 20, CLOSED },		    /* documentation */
	{ { 0x20 }, 3, OPEN },			    /* global unicast */
	{ { 0 }, 0, CLOSED },
};

static bool range_holds(const Range *range, const guint8 *address)
{
	int whole = range->bits / 8, rest = range->bits % 8;

	return memcmp(address, range->prefix, whole) == 0 &&
	       (!rest || (address[whole] ^ range->prefix[whole]) >> (8 - rest) == 0);
}

static bool is_open(const Range *range, const guint8 *address)
{
	while (!range_holds(range, address))
		range++;
	if (range->verdict > OPEN)
		return is_open(ipv4, address + range->verdict);
	return range->verdict == OPEN;
}

bool address_is_public(const struct sockaddr *address)
{
	if (address->sa_family == AF_INET)
		return is_open(ipv4, (const guint8 *)&((struct sockaddr_in *)address)->sin_addr);
	return address->sa_family == AF_INET6 &&
	       is_open(ipv6, ((const struct sockaddr_in6 *)address)->sin6_addr.s6_addr);
}
