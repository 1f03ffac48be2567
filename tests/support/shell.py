"""What the tests of `shell` share."""

import fcntl
import json
from subprocess import PIPE, Popen

from support.gateway import BINARY, Result, until

# The one folder that both a job's commands and a test can write.
CACHE = "/var/cache/geselle"


def cached(gateway, name):
    """The file that a command has made in CACHE, or will soon."""
    return until(lambda: next(gateway.state.glob(f"sandbox/cache/*/{name}"), None))


def hold(name):
    """A command that waits for a file, and gives up if a failed test never makes it."""
    return f"for _ in `seq 3000`; do [ -e {name} ] && break; sleep 0.02; done"


def alive(lock):
    """Whether some process holds the file's lock."""
    if not lock.exists():
        return False
    with lock.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


class Master:
    """A client on the Unix socket, which has all the rights of its endpoint."""

    def __init__(self, gateway, endpoint="operator"):
        self.gateway, self.endpoint = gateway, endpoint

    def call(self, tool, /, **arguments):
        self.gateway.url()
        params = {"name": tool, "arguments": arguments}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        command = [BINARY, "stdio", "--endpoint", self.endpoint]
        place = {"env": self.gateway.env, "cwd": self.gateway.root}
        with Popen(command, stdin=PIPE, stdout=PIPE, text=True, **place) as client:
            print(json.dumps(request), file=client.stdin, flush=True)
            replies = (json.loads(line) for line in client.stdout)
            reply = next(reply for reply in replies if reply.get("id") == 1)
        assert "result" in reply, reply
        return Result(reply["result"]["content"][0]["text"], reply["result"].get("isError", False))

    def shell(self, command, **arguments):
        return self.call("shell", command=command, **arguments)

    def operate(self, task="see to it", **arguments):
        return self.call("delegate_to_slave", task=task, slave_type="operator", **arguments)

    def result(self, job, wait_seconds=50):
        return self.call("job_result", job_id=job, wait_seconds=wait_seconds)

    def control(self, job, action, text=None):
        return self.call("job_control", job_id=job, action=action, text=text)
