"""Programs and servers for the tests to start."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
from http.client import HTTPConnection, HTTPException
from pathlib import Path

MANUAL = (Path(__file__).resolve().parents[3] / "docs/python.md").read_text()

PRELUDE = '''
import os, signal, sys, threading, time, traceback
import snowmint

def fork(child):
    """Runs child() in a forked process, and returns a function that checks that it succeeded."""
    pid = os.fork()
    if pid == 0:
        signal.alarm(30)
        child()
        sys.exit()
    def join():
        assert os.waitpid(pid, 0)[1] == 0, "the child failed"
    return join

def raised(kind, call):
    try:
        call()
    except kind as error:
        return error
    raise AssertionError(f"no {kind.__name__}")
'''


def run_program(code, *arguments):
    """Runs code in a new interpreter, checks that it succeeds, and returns what it printed."""
    Path("program.py").write_text(PRELUDE + textwrap.dedent(code))
    done = subprocess.run([sys.executable, "program.py", *arguments], capture_output=True, text=True, timeout=90)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout


def wait_until(condition, what):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def get(port, path):
    """The body of a whole, successful reply, or else None."""
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request("GET", path)
        reply = connection.getresponse()
        return reply.read().decode() if reply.status == 200 else None
    except (OSError, HTTPException):
        return None
    finally:
        connection.close()


class Service:
    """An HTTP server in a process group of its own. In its command, {address} stands for where it listens."""

    def __init__(self, *command):
        self.command = command
        self.start()

    def start(self):
        self.port = free_port()
        command = [word.replace("{address}", f"127.0.0.1:{self.port}") for word in self.command]
        self.process = subprocess.Popen(command, start_new_session=True)

    def wait_until_ready(self):
        def is_ready():
            assert self.process.poll() is None, f"{self.command} has ended"
            return get(self.port, "/ready") is not None

        wait_until(is_ready, self.command)

    def stop(self, how=signal.SIGKILL):
        if self.process.poll() is None:
            os.killpg(self.process.pid, how)
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


def gunicorn():
    """Serves the manual's recipe."""
    options = ["--preload", "--workers", "4", "--bind", "{address}", "--no-control-socket"]
    return Service(sys.executable, "-m", "gunicorn", *options, "shop.wsgi")


class Postgres:
    """A server on loopback, in a temporary directory."""

    def __enter__(self):
        path = os.pathsep.join([*map(str, Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"]])
        pg_ctl = shutil.which("pg_ctl", path=path)
        assert pg_ctl, "this test needs PostgreSQL; install it, as by `apt-get install postgresql`"
        self.pg_ctl, self.directory = pg_ctl, tempfile.mkdtemp(prefix="snowmint-")
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.directory, self.user)
        port = free_port()
        self.url = f"postgres://postgres@127.0.0.1:{port}/postgres"
        self.control("init", "-o", "--no-sync --encoding=UTF8 --username=postgres --auth=trust")
        self.control("start", "-l", "log", "-o", f"-p {port} -h 127.0.0.1 -k '' -c fsync=off")
        return self

    def __exit__(self, *_):
        self.control("stop", "-m", "immediate")
        shutil.rmtree(self.directory)

    def control(self, *arguments):
        command = [self.pg_ctl, "-s", "-D", "data", *arguments]
        subprocess.run(command, check=True, cwd=self.directory, user=self.user, env={"LC_ALL": "C"})
