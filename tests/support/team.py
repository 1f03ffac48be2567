"""A client of the endpoint `team`."""

import re


class Team:
    def __init__(self, gateway):
        self.gateway = gateway

    def call(self, tool, /, **arguments):
        return self.gateway.call(tool, endpoint="team", **arguments)

    def ok(self, tool, /, **arguments):
        return self.gateway.ok(tool, endpoint="team", **arguments)

    def refused(self, tool, /, **arguments):
        return self.gateway.refused(tool, endpoint="team", **arguments)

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
