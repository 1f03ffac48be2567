"""The usual faults of a site are named, by `doctor` and by the tools."""

import ssl

import pytest

from support.remote import make_certificate
from support.site import Site

HTML = {"Content-Type": "text/html"}


def finding(gateway, site="editor"):
    lines = gateway.cli("doctor").stdout.split("\n")
    return next(line for line in lines if f"site '{site}'" in line)


@pytest.fixture
def host():
    with Site() as server:
        yield server


def test_the_doctor_names_user_and_role(gateway, master, wordpress):
    alone = finding(gateway)
    assert alone == f"ok     site 'editor': user 'editor' (role: editor) at {wordpress.url}"
    report = gateway.start().cli("doctor").stdout
    assert alone in report and "who may edit no post" in report
    assert "site 'author': only the command line has it" in report


STRIP = "unset($_SERVER['HTTP_AUTHORIZATION'], $_SERVER['PHP_AUTH_USER']);"
REST_OFF = "new WP_Error('rest_disabled', 'No REST here.', ['status' => %d])"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (STRIP, "strips the Authorization header"),
        (f"add_filter('rest_authentication_errors', fn () => {REST_OFF % 401});", "No REST here."),
        (
            f"add_filter('rest_authentication_errors', fn () => {REST_OFF % 403});",
            "REST is switched",
        ),
        ("add_filter('rest_endpoints', fn () => []);", "REST is switched off"),
        ("remove_action('parse_request', 'rest_api_loaded');", "REST is switched off"),
        (
            "add_filter('wp_is_application_passwords_available', '__return_false');",
            "application passwords are switched off",
        ),
        ("echo '<b>Warning</b>: something is deprecated';", "prints warnings"),
    ],
)
def test_a_fault_of_wordpress(gateway, master, plugin, code, cause):
    plugin(code)
    line = finding(gateway)
    assert line.startswith("BROKEN") and cause in line
    assert cause in master.refused("site_read", item="page/2")


def test_a_plugin_with_a_byte_order_mark_does_no_harm(master, plugin):
    plugin("", start="\ufeff")
    assert "Sample Page" in master.ok("site_read", item="page/2").text


def test_a_wrong_or_missing_password(gateway, master, wordpress):
    for wrong in (wordpress.login_password, wordpress.passwords["author"]):
        gateway.set_secrets(WP_EDITOR=wrong)
        line = finding(gateway)
        assert "password or the user name 'editor' is wrong" in line and wrong not in line
    assert "'WP_AUTHOR' is not set" in finding(gateway, "author")
    assert "the password is wrong, or" in master.refused("site_list")


def test_only_xml_rpc_tells_a_stripped_header_from_a_wrong_password(gateway, master, plugin):
    plugin(STRIP)
    assert "the password is right, but the host strips" in finding(gateway)
    plugin(STRIP + "add_filter('xmlrpc_enabled', '__return_false');")
    assert "the password is wrong, or the host strips" in finding(gateway)


@pytest.mark.parametrize(
    ("status", "cause"),
    [
        (403, "a firewall"),
        (503, "a firewall"),
        (401, "password of its own"),
        (502, "server failed"),
    ],
)
def test_a_page_in_place_of_wordpress(gateway, master, host, status, cause):
    host.pages["/"] = status, HTML, b"<html><title>Just a moment</title></html>"
    gateway.configure(sites={"editor": {"url": host.url}})
    line = finding(gateway)
    assert cause in line and f'HTTP {status}, "Just a moment"' in line


@pytest.mark.parametrize(
    "body", [b"[]", b"{}", b'"x"', b'{"id": "2", "title": 5}', b'{"id": 3, "status": "draft"}']
)
def test_json_of_another_shape(gateway, master, host, body):
    host.pages["/"] = 200, {"Content-Type": "application/json"}, body
    gateway.configure(sites={"editor": {"url": host.url}})
    assert "is no item" in master.refused("site_read", item="page/2")
    assert "unknown type" in master.refused("site_list", type="course")


def test_the_password_follows_no_redirect(gateway, master, host):
    with Site() as elsewhere:
        host.pages["/"] = 307, {"Location": f"{elsewhere.url}/blog/?rest_route=/"}, b""
        gateway.configure(sites={"editor": {"url": host.url}})
        assert f"redirects to {elsewhere.url}/blog/" in master.refused("site_list")
        assert host.requests and elsewhere.requests == []


@pytest.mark.parametrize(
    ("url", "fault"),
    [
        ("http://site.invalid", "unencrypted"),
        ("http://127.0.0.1.site.invalid", "unencrypted"),
        ("https://me:secret@site.invalid", "plain address"),
        ("https://site.invalid/?rest_route=/", "plain address"),
        ("site.invalid", "plain address"),
    ],
)
def test_an_unsafe_address_is_refused_with_the_settings(gateway, master, url, fault):
    gateway.configure(sites={"editor": {"url": url}})
    report = gateway.cli("doctor").stdout
    assert report.startswith("BROKEN configuration") and fault in report


def test_local_only_work_reaches_no_other_machine(gateway, master):
    gateway.configure(local_only=True, sites={"author": {"url": "https://site.invalid"}})
    master.grant("editor", "author")
    assert "local_only" in master.refused("site_list", site="author")
    assert "Sample Page" in master.ok("site_read", item="editor:page/2").text


def test_the_password_goes_only_to_a_certificate_that_is_trusted(gateway, master, host):
    files = make_certificate(gateway.folder)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(files["certificate"], files["key"])
    host.server.socket = context.wrap_socket(host.server.socket, server_side=True)
    user = '{"roles": ["editor"], "capabilities": {"edit_posts": true}}'
    host.put("/", user, "application/json", Content_Length=str(len(user)))
    gateway.configure(sites={"editor": {"url": f"https://{host.host}"}})
    assert "certificate" in finding(gateway) and host.requests == []
    gateway.env["SSL_CERT_FILE"] = files["certificate"]
    assert finding(gateway).startswith("ok")
    assert host.requests[0].headers["Authorization"].startswith("Basic ")
