#include "base/tls.h"

#include <gnutls/x509.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

#define MAX_FILE_BYTES (1 << 20)

struct TlsIdentity {
	gnutls_certificate_credentials_t credentials;
};

/* GnuTLS would say only "Error while reading file". */
static bool check_file(const char *kind, const char *path, GError **error)
{
	struct stat status;

	if (stat(path, &status) < 0 || access(path, R_OK) < 0)
		return error_set_errno(error, "cannot read the %s '%s'", kind, path);
	return (S_ISREG(status.st_mode) && status.st_size <= MAX_FILE_BYTES) ||
	       error_set(error, ERR_INVALID, "the %s '%s' is no PEM file; name one", kind, path);
}

static const char *explain(int status)
{
	if (status == GNUTLS_E_CERTIFICATE_KEY_MISMATCH)
		return "they do not belong together; name the key that the certificate was made "
		       "for";
	if (status == GNUTLS_E_DECRYPTION_FAILED)
		return "the key has a passphrase; remove it with 'openssl pkey'";
	return "one is not what it should be; both must be PEM text, not DER or UTF-16, that "
	       "begins "
	       "\"-----BEGIN CERTIFICATE\" and \"-----BEGIN PRIVATE KEY\", with no passphrase";
}

TlsIdentity *tls_load(const char *certificate, const char *key, GError **error)
{
	g_autoptr(TlsIdentity) identity = g_atomic_rc_box_new0(TlsIdentity);
	int status;

	if (!check_file("certificate", certificate, error) || !check_file("key", key, error))
		return NULL;
	status = gnutls_certificate_allocate_credentials(&identity->credentials);
	if (status >= 0)
		status = gnutls_certificate_set_x509_key_file(identity->credentials, certificate,
							      key, GNUTLS_X509_FMT_PEM);
	if (status >= 0)
		return g_steal_pointer(&identity);
	error_set(error, ERR_INVALID, "cannot use the certificate '%s' with the key '%s': %s",
		  certificate, key, explain(status));
	return NULL;
}

gint64 tls_expiry(const TlsIdentity *identity)
{
	gnutls_x509_crt_t certificate = NULL;
	gnutls_datum_t der;
	gint64 expiry = 0;

	if (gnutls_certificate_get_crt_raw(identity->credentials, 0, 0, &der) >= 0 &&
	    gnutls_x509_crt_init(&certificate) >= 0 &&
	    gnutls_x509_crt_import(certificate, &der, GNUTLS_X509_FMT_DER) >= 0)
		expiry = gnutls_x509_crt_get_expiration_time(certificate);
	gnutls_x509_crt_deinit(certificate);
	return expiry;
}

TlsIdentity *tls_present(TlsIdentity *identity, void *session)
{
	gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, identity->credentials);
	return g_atomic_rc_box_acquire(identity);
}

static void tls_clear(void *identity)
{
	g_clear_pointer(&((TlsIdentity *)identity)->credentials,
			gnutls_certificate_free_credentials);
}

void tls_unref(TlsIdentity *identity)
{
	g_atomic_rc_box_release_full(identity, tls_clear);
}
