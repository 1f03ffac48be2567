"""A gateway that has a real WordPress as five sites, one for each role, and a person beside it."""

import base64
import json
import re
import urllib.request

from scripts.localmodel.server import direct
from support.remote import bearer, make_token


def paragraphs(*texts):
    return "\n\n".join(
        f"<!-- wp:paragraph -->\n<p>{text}</p>\n<!-- /wp:paragraph -->" for text in texts
    )


class Person:
    """Works on the site without the gateway, as the administrator."""

    def __init__(self, wordpress):
        self.wordpress = wordpress

    def send(self, route, fields=None, role="administrator"):
        basic = base64.b64encode(f"{role}:{self.wordpress.passwords[role]}".encode()).decode()
        request = urllib.request.Request(
            f"{self.wordpress.url}/?rest_route=/wp/v2/{route}&context=edit",
            None if fields is None else json.dumps(fields).encode(),
            {"Authorization": f"Basic {basic}", "Content-Type": "application/json"},
        )
        with direct.open(request) as response:
            return json.load(response)

    @staticmethod
    def route(item):
        kind, number = item.split("/")
        return f"{kind if kind == 'media' else kind + 's'}/{number}"

    def make(self, content, kind="page", title="Hours", status="draft", **more):
        fields = {"title": title, "content": content, "status": status} | more
        return f"{kind}/{self.send(kind + 's', fields)['id']}"

    def change(self, item, **fields):
        self.send(self.route(item), fields)

    def get(self, item):
        return self.send(self.route(item))

    def content(self, item):
        return self.get(item)["content"]["raw"]

    def status(self, item):
        return self.get(item)["status"]

    def find(self, title):
        """The status of each page of this title, also in the trash."""
        found = self.send(f"pages&status=publish,draft,trash&search={title}")
        return [page["status"] for page in found]


class Master:
    """A client with a token. Its endpoint has the editor's site, unless `grant` says otherwise."""

    def __init__(self, gateway, wordpress):
        self.gateway, self.headers = gateway, None
        gateway.set_secrets(**wordpress.secrets())
        gateway.configure(sites=wordpress.sites())
        self.grant("editor")

    def grant(self, *sites, **more):
        self.gateway.configure(endpoints={"default": {"sites": list(sites)} | more})

    def call(self, tool, /, **arguments):
        self.headers = self.headers or bearer(make_token(self.gateway, "master"))
        return self.gateway.call(tool, headers=self.headers, **arguments)

    def ok(self, tool, /, **arguments):
        result = self.call(tool, **arguments)
        assert not result.is_error, result.text
        return result

    def refused(self, tool, /, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error, result.text
        return result.text

    def revision(self, item, **more):
        return re.search(r"\[revision (\w+);", self.ok("site_read", item=item, **more).text)[1]

    def edit(self, item, old, new, **more):
        revision = self.revision(item, **more)
        return self.call("site_edit", item=item, old=old, new=new, revision=revision, **more)

    def delegate(self, **more):
        return self.call("delegate_to_slave", **{"task": "do it", "slave_type": "webmaster"} | more)

    def control(self, job, action, **more):
        return self.call("job_control", job_id=job, action=action, **more)

    def show(self, job, what):
        return self.call("job_result", job_id=job, show=what).text


def item_of(result):
    """The first item that a receipt names."""
    return re.search(r" \w+:(\w+/\d+) ", result.text)[1]
