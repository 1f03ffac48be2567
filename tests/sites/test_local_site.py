"""The scratch WordPress that the other tests, and scripts/wordpress, start."""

import base64
import json
import urllib.request

from scripts.localmodel.server import direct


def test_each_role_has_a_working_password(wordpress):
    assert len(wordpress.passwords) == 5
    for role, password in wordpress.passwords.items():
        basic = base64.b64encode(f"{role}:{password}".encode()).decode()
        url = f"{wordpress.url}/?rest_route=/wp/v2/users/me&context=edit"
        request = urllib.request.Request(url, headers={"Authorization": f"Basic {basic}"})
        with direct.open(request) as response:
            assert json.load(response)["roles"] == [role]


def test_an_ordinary_plugin_is_active(wordpress):
    assert "akismet" in wordpress.php("echo implode(' ', get_option('active_plugins'));")
