"""The test's side of acp_agent.py: it writes the script, and reads what the agent saw."""

import json
from pathlib import Path

from .gateway import until

PROGRAM = Path(__file__).with_name("acp_agent.py")


def say(text):
    return ["say", text]


def call(tool, /, **arguments):
    return ["call", tool, arguments]


def write(path, content="new\n"):
    return call("write", path=path, content=content)


def find_processes(word):
    """The ids of the processes that have `word` in their command line."""
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if word.encode() in file.read_bytes():
                found.append(int(file.parent.name))
        except OSError:
            continue
    return found


class Agent:
    """The agent `puppet`, on which the slave type `sol` works."""

    def __init__(self, gateway):
        self.gateway, self.folder = gateway, gateway.home / ".puppet"
        self.folder.mkdir()
        self.script = {"turns": [[say("Done.")]], "can": ["steer", "resume"], "before": {}}
        self.play()
        command = ["/usr/bin/python3", str(PROGRAM), str(self.folder)]
        gateway.configure(
            agents={"puppet": {"command": command, "login": [str(self.folder)]}},
            slaves={"sol": {"agent": "puppet", "model": "large"}},
        )

    def play(self, *turns, **more):
        """The last turn answers all later prompts too."""
        self.script |= more | ({"turns": turns} if turns else {})
        (self.folder / "next").write_text(json.dumps(self.script))
        (self.folder / "next").replace(self.folder / "script.json")

    def seen(self, kind):
        file = self.folder / "events.jsonl"
        lines = file.read_text().split("\n")[:-1] if file.exists() else []
        return [value for name, value in map(json.loads, lines) if name == kind]

    def texts(self, method="session/prompt"):
        return [params["prompt"][0]["text"] for params in self.seen(method)]

    def delegate(self, task="do it", **arguments):
        return self.gateway.delegate(task, slave_type="sol", **arguments)

    def start(self, task="do it", **arguments):
        """The id of a job whose agent has come to its next `wait` or `hang`."""
        before = len(self.seen("waiting"))
        job = self.delegate(task, background=True, **arguments).job
        until(lambda: len(self.seen("waiting")) > before)
        return job

    def release(self, name="go"):
        (self.folder / name).touch()

    def finish(self, job):
        return until(
            lambda: (result := self.gateway.call("job_result", job_id=job, wait_seconds=5))
            and result.state.split()[0] in ("done", "failed", "cancelled")
            and result,
            60,
        )

    @property
    def processes(self):
        return find_processes(str(self.folder))
