"""A client of the endpoint `team`."""

import re


class Team:
    """With a `user`, it shows a token of that user's."""

    def __init__(self, gateway, user=None):
        self.gateway, self.headers = gateway, {}
        if user:
            made = gateway.cli("token", "create", user, "--user", user, "--endpoint", "team")
            self.headers["Authorization"] = "Bearer " + re.search(r"gsl_\w+", made.stdout)[0]

    def call(self, tool, /, **arguments):
        return self.gateway.call(tool, endpoint="team", headers=self.headers, **arguments)

    def ok(self, tool, /, **arguments):
        return self.gateway.ok(tool, endpoint="team", headers=self.headers, **arguments)

    def refused(self, tool, /, **arguments):
        return self.gateway.refused(tool, endpoint="team", headers=self.headers, **arguments)

    def open(self, **arguments):
        return re.match(r"session (\S+)", self.ok("session_open", **arguments))[1]

    def send(self, session, to, text, **more):
        receipt = self.ok("message_send", session=session, to=to, text=text, **more)
        return int(re.match(r"message (\d+): received", receipt)[1])

    def inbox(self, session, **more):
        return self.ok("message_inbox", session=session, **more)

    def states(self):
        """Of all messages, oldest first, as the owner sees them."""
        listing = self.gateway.cli("message", "list").stdout
        return re.findall(r"^message \d+: (\w+)", listing, re.MULTILINE)
