"""Programs and servers for the tests to start."""

import json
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

ROOT = Path(__file__).resolve().parents[3]
MANUAL = (ROOT / "docs/python.md").read_text()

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


def run_module(*words):
    """Runs python -m, checks that it succeeds, and returns what it printed."""
    done = subprocess.run([sys.executable, "-m", *words], capture_output=True, text=True, timeout=90)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wait_until(condition, what):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def request(port, method, path, body=None):
    """The status and the body of a whole reply, or else two Nones."""
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request(method, path, body and json.dumps(body), {"Content-Type": "application/json"})
        reply = connection.getresponse()
        return reply.status, reply.read().decode()
    except (OSError, HTTPException):
        return None, None
    finally:
        connection.close()


def get(port, path):
    """The body of a whole, successful reply, or else None."""
    status, body = request(port, "GET", path)
    return body if status == 200 else None


class Service:
    """A server in a process group of its own. In its command, {address} and {port} stand for where it listens."""

    def __init__(self, *command):
        self.command = command
        self.start()

    def start(self):
        self.port = free_port()
        command = [word.format(address=f"127.0.0.1:{self.port}", port=self.port) for word in self.command]
        self.process = subprocess.Popen(command, start_new_session=True)

    def wait_until_ready(self, path="/ready"):
        self.wait_until(lambda: get(self.port, path) is not None)

    def wait_until_listening(self):
        def is_listening():
            with socket.socket() as client:
                return client.connect_ex(("127.0.0.1", self.port)) == 0

        self.wait_until(is_listening)

    def wait_until(self, condition):
        wait_until(lambda: self.process.poll() is not None or condition(), self.command)
        assert self.process.poll() is None, f"{self.command} has ended"

    def terminate(self):
        """Stops it as a service manager does, and returns its status."""
        self.process.terminate()
        return self.process.wait()

    def stop(self, how=signal.SIGKILL):
        if self.process.poll() is None:
            os.killpg(self.process.pid, how)
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


def gunicorn(*options):
    return Service(sys.executable, "-m", "gunicorn", "--bind", "{address}", "--no-control-socket", *options)


def gunicorn_of_ids():
    return gunicorn("--preload", "--workers", "4", "shop.plain_wsgi")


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
        self.options, self.is_running = f"-p {port} -h 127.0.0.1 -k '' -c fsync=off", False
        self.start()
        return self

    def start(self):
        if not self.is_running:
            self.control("start", "-l", "log", "-o", self.options)
            self.is_running = True
        self.send_signal(signal.SIGCONT)

    def stop(self):
        self.control("stop", "-m", "fast")
        self.is_running = False

    def send_signal(self, number):
        """After SIGSTOP, new connections hang."""
        os.kill(int(Path(self.directory, "data/postmaster.pid").read_text().split()[0]), number)

    def nodes(self):
        """How many nodes the environment's namespace has ever granted, and how many have not been given back."""
        namespace = os.environ["SNOWMINT_NAMESPACE"]
        query = f"SELECT count(*), count(token) FROM snowmint_nodes WHERE namespace = '{namespace}'"
        command = [Path(self.pg_ctl).with_name("psql"), "-XAtc", query, self.url]
        return tuple(map(int, subprocess.check_output(command, text=True).split("|")))

    def __exit__(self, *_):
        self.control("stop", "-m", "immediate")
        shutil.rmtree(self.directory)

    def control(self, *arguments):
        command = [self.pg_ctl, "-s", "-D", "data", *arguments]
        subprocess.run(command, check=True, cwd=self.directory, user=self.user, env={"LC_ALL": "C"})
