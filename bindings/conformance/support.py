"""The real service, a front that records what it grants, and a client whose every ID is checked."""

import http.client
import json
import os
import signal
import socket
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlsplit

import numpy as np

COMMAND = os.environ.get("SNOWMINT_TEST_COMMAND", "snowmint")
# A user's own settings must not lead a test to a real store.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("SNOWMINT_")}
TOKEN = "s3same=="


def now_ms():
    return time.time_ns() // 1_000_000


def wait_until(holds, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := holds()):
        assert time.monotonic() < deadline, f"it did not happen within {seconds} s"
        time.sleep(0.05)
    return outcome


def await_another(events):
    count = len(events)
    wait_until(lambda: len(events) > count)


@dataclass
class Layout:
    """It decodes IDs by the fields' widths, and so without trusting the shifts in a grant."""

    fields: str = "time=41,node=10,sequence=12"
    tick_ms: int = 1
    epoch_ms: int = 1_767_225_600_000

    def __str__(self):
        return f"{self.fields},tick={self.tick_ms}ms,epoch={self.epoch_ms}ms"

    def decode(self, ids):
        """The ticks, the nodes and the sequences."""
        nodes, node_bits = np.zeros_like(ids), 0
        for name, bits in reversed([field.split("=") for field in self.fields.split(",")][1:]):
            values, ids = ids & ((1 << int(bits)) - 1), ids >> int(bits)
            if name == "spare":
                assert not values.any(), "a spare bit is set"
            elif name == "sequence":
                sequences = values
            else:
                nodes, node_bits = nodes | values << node_bits, node_bits + int(bits)
        return ids, nodes, sequences

    def unix_ms(self, ids):
        return self.decode(ids)[0] * self.tick_ms + self.epoch_ms


class Service:
    """One copy of `snowmint serve`. It has a new port after each start, so clients reach it through a Front."""

    def __init__(self, store, layout, flags, command):
        self.layout = layout
        self.arguments = [command, "serve", "--listen=127.0.0.1:0", f"--store={store}", f"--layout={layout}", *flags]
        self.start()

    def start(self):
        variables = {**ENVIRONMENT, "SNOWMINT_TOKEN": TOKEN}
        self.process = subprocess.Popen(self.arguments, env=variables, stderr=subprocess.PIPE, text=True)
        while "listening on" not in (line := self.process.stderr.readline()):
            assert line, "the service did not start"
            print(line, end="")
        self.port = int(line.rsplit(":", 1)[1])
        threading.Thread(target=self.process.stderr.read, daemon=True).start()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def kill(self):
        self.port = None
        self.process.kill()
        self.process.wait()

    def send(self, method, path, headers):
        if not (port := self.port):
            raise ConnectionRefusedError
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request(method, path, headers=headers)
        with connection.getresponse() as reply:
            answer = reply.status, reply.read()
        connection.close()
        return answer

    def grant(self, receipt):
        """Asks as a clone of the receipt's owner would."""
        headers = {"Authorization": f"Bearer {TOKEN}", "Snowmint-Attempts": os.urandom(8).hex()}
        return json.loads(self.send("POST", f"/grants?now={now_ms()}&receipt={receipt}", headers)[1])


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    moment: float
    status: int | None = None
    """That of the answer, once the client has been sent one."""

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.path).query))

    @property
    def attempts(self):
        return self.headers["snowmint-attempts"].split(",")


class Front(ThreadingHTTPServer):
    """A proxy for one client, under the path /prefix. It hangs up if the service does not answer.

    A test makes a fault by replacing `answer`, which gives a status and a body, or raises OSError to hang up.
    """

    def __init__(self, service):
        super().__init__(("127.0.0.1", 0), Forwarder)
        self.service, self.url = service, f"http://127.0.0.1:{self.server_port}/prefix"
        self.requests, self.grants = [], []
        self.answer = self.forward
        threading.Thread(target=self.serve_forever, args=[0.1], daemon=True).start()

    def forward(self, request):
        return self.service.send(request.method, request.path, request.headers)

    def answer_once(self, answer):
        def once(request):
            self.answer = self.forward
            return answer(request)

        self.answer = once

    def handle_error(self, request, address):
        """A client may give up on a request at any moment."""

    def close(self):
        self.shutdown()
        self.server_close()


class Forwarder(BaseHTTPRequestHandler):
    def do_POST(self):
        front = self.server
        path = self.path.removeprefix("/prefix") if self.path.startswith("/prefix/") else "/nowhere"
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, path, headers, time.monotonic())
        front.requests.append(request)
        status, body = front.answer(request)
        if status == 200:
            front.grants.append(json.loads(body))
        request.status = status
        self.send_response_only(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    def do_DELETE(self):
        self.do_POST()


def closed_port():
    """A socket whose port refuses connections, and which keeps others from taking that port."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    return holder


@dataclass
class Health:
    ready: bool
    node: int | None
    left_ms: int
    lead_ms: int
    error: str | None


class Driver:
    """A process that speaks the commands in README.md."""

    def __init__(self, command, variables):
        self.errors = tempfile.TemporaryFile("a+")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self.errors}
        self.process = subprocess.Popen(command, env={**ENVIRONMENT, **variables}, text=True, bufsize=1, **pipes)
        self.greeting = self.read()
        self.last_id = 0

    def read(self):
        line = self.process.stdout.readline()
        assert line, f"the driver has ended: {self.log()}"
        return line.strip()

    def tell(self, command):
        print(command, file=self.process.stdin)
        return self.read()

    def log(self):
        self.errors.seek(0)
        return self.errors.read().splitlines()

    def health(self):
        ready, node, left, lead, error = (None if word == "-" else word for word in self.tell("health").split(" ", 4))
        return Health(ready == "true", node and int(node), int(left), int(lead), error)

    def try_mint(self, *counts):
        """The IDs of all the callers, in order, and the first error."""
        assert self.greeting == "ok", self.greeting
        lines = [self.tell(" ".join(map(str, ["mint", *counts]))), *(self.read() for _ in counts[1:])]
        batches, errors = [], []
        for line, count in zip(lines, counts, strict=True):
            text, failed, cause = line.partition("error")
            batches.append(np.fromstring(text, np.int64, sep=" "))
            assert failed or len(batches[-1]) == count
            assert (np.diff(batches[-1], prepend=self.last_id) > 0).all(), "the IDs did not rise"
            errors += [failed + cause] if failed else []
        ids = np.sort(np.concatenate(batches))
        assert np.diff(ids).all(), "two callers got one ID"
        self.last_id = ids.max(initial=self.last_id)
        return ids, next(iter(errors), None)

    def mint(self, *counts):
        ids, error = self.try_mint(*counts)
        assert error is None, error
        return ids

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def mint_on_waking(self):
        """The call is there before the process wakes, as it is for a serverless function."""
        waker = threading.Timer(0.1, self.process.send_signal, [signal.SIGCONT])
        waker.start()
        return self.mint(1)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Client(Driver):
    """Each of its IDs must be inside a grant that it was sent."""

    def __init__(self, command, fronts, urls, token, name):
        self.fronts, self.front, self.layout = fronts, fronts[0], fronts[0].service.layout
        super().__init__([*command, *urls], {"SNOWMINT_TOKEN": token, "CLIENT_NAME": quote(name)})

    @property
    def grants(self):
        return [grant for front in self.fronts for grant in front.grants]

    def try_mint(self, *counts):
        ids, error = super().try_mint(*counts)
        assert self.are_inside(ids, self.grants), "an ID is outside the client's grants"
        return ids, error

    def mint_on_time(self, *counts, offset_ms=0):
        """Each ID's tick must be within 2 ms of the time that the command took."""
        earliest = now_ms() + offset_ms - 2 - (self.layout.tick_ms - 1)
        times = self.layout.unix_ms(self.mint(*counts))
        assert earliest <= times[0] and times[-1] <= now_ms() + offset_ms + 2, "an ID's time is not the clock's"

    def are_inside(self, ids, grants):
        ticks, nodes, _ = self.layout.decode(ids)
        is_inside = np.zeros(len(ids), bool)
        for grant in grants:
            is_inside |= (
                (nodes == int(grant["node"])) & (ticks > int(grant["floor"])) & (ticks <= int(grant["ceiling"]))
            )
        return is_inside.all()

    def mint_for(self, seconds):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self.mint(3, 3)
            time.sleep(0.02)

    def await_full_term(self):
        """A first grant is short. This returns soon after the second has come."""
        wait_until(lambda: self.health().left_ms > 4000)

    def await_move(self):
        """Waits for a grant that does not extend the first. The client must then leave its old range."""
        first = self.grants[0]
        wait_until(lambda: self.mint(1).size and self.has_moved())
        deadline = time.monotonic() + 10
        while not self.are_inside(self.mint(1), self.grants[self.has_moved() :]):
            assert time.monotonic() < deadline, f"the client still uses the range that began with {first}"
            time.sleep(0.05)

    def has_moved(self):
        """The index of the first grant that replaces the one before it, or else 0."""
        pairs = enumerate(zip(self.grants, self.grants[1:], strict=False), 1)
        return next((n for n, (old, new) in pairs if (new["node"], new["floor"]) != (old["node"], old["ceiling"])), 0)
