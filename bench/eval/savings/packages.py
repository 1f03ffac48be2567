"""Further pinned packages. Their tests are not run, so they have neither a suite nor a probe."""

from ..package import Package, from_pypi


def published(name: str, version: str, sha256: str) -> Package:
    return Package(from_pypi, name, version, sha256, suite="", probe="", failure="")


MARKDOWN = published(
    "Markdown", "3.3.7", "cbb516f16218e643d8e0a95b309f77eb118cb138d39a4f27851e6a63581db874"
)
OLD_ISODATE = published(
    "isodate", "0.6.1", "48c5881de7e8b0a0d648cb024c8062dc84e7b840ed81e864c7614fd3c127bde9"
)
OAUTHLIB = published(
    "oauthlib", "3.2.2", "9859c40929662bec5d64f34d01c99e093149682a3f38915dc0655d5a633dd918"
)
OLD_BOLTONS = published(
    "boltons", "23.0.0", "8c50a71829525835ca3c849c7ed2511610c972b4dddfcd41a4a5447222beb4b0"
)
