# libmicrohttpd's own TLS library, through which a listener changes its certificate while it runs.
pkg_check_modules(GNUTLS REQUIRED IMPORTED_TARGET gnutls)
target_link_libraries(core PUBLIC PkgConfig::GNUTLS)
