/* A server's certificate with its key. Immutable, reference-counted and thread-safe. */
#pragma once

#include <glib.h>

typedef struct TlsIdentity TlsIdentity;

/* Reads two PEM files, which may be the same one. Fails unless the key is the certificate's. */
TlsIdentity *tls_load(const char *certificate, const char *key, GError **error);

/* When the certificate ends, in Unix seconds. */
gint64 tls_expiry(const TlsIdentity *identity);

/* Has a GnuTLS session present it. Returns a reference, to be kept for as long as the session. */
TlsIdentity *tls_present(TlsIdentity *identity, void *session);

void tls_unref(TlsIdentity *identity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlsIdentity, tls_unref)
