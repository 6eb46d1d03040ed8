"""Exits, forks, and the limits on memory and threads. None may abort or hang the process."""

import subprocess
from pathlib import Path

import pytest

from support import run_program


def preload(monkeypatch, source):
    """Puts a function in C in front of the C library's, for the programs that the test runs."""
    Path("shim.c").write_text("#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <unistd.h>\n" + source)
    subprocess.run(["cc", "-shared", "-fPIC", "-o", "shim.so", "shim.c", "-ldl"], check=True)
    monkeypatch.setenv("LD_PRELOAD", str(Path("shim.so").resolve()))


def test_an_exit_while_daemon_threads_are_inside_calls():
    program = """
        import datetime
        class Slow:
            def __index__(self):
                time.sleep(0.001)
                return 5
            def __fspath__(self):
                return str(self.__index__())
        class Lingerer:
            # It is dropped once the interpreter has begun to end threads, and gives each of them a turn.
            def __del__(self, sleep=time.sleep):
                sleep(0.1)
        sys.modules["lingerer"] = Lingerer()
        ids, past = snowmint.Generator(store="ids"), snowmint.Backfill("twitter", range(1))
        calls = [
            ids.health, lambda: ids.layout, ids.next_id, snowmint.next_id, lambda: ids.take(Slow()),
            lambda: snowmint.to_hex(Slow()), lambda: snowmint.from_hex("?"), lambda: past.exclude([Slow()]),
            lambda: snowmint.Generator(store=Slow(), term=datetime.timedelta(0)),
        ]
        def repeat(call):
            while True:
                try:
                    call()
                except snowmint.SnowmintError:
                    pass
        sys.setswitchinterval(1e-4)
        for call in calls:
            threading.Thread(target=repeat, args=[call], daemon=True).start()
        time.sleep(0.1)
    """
    for _ in range(3):
        run_program(program)


@pytest.mark.parametrize(
    "call",
    [
        "ids.take(10_000_000)",
        "fill(ids.next_id)",
        "fill(lambda: snowmint.from_hex('0123456789abcdef'))",
        "fill(lambda: snowmint.to_base32(5))",
        "fill(lambda: mask.hide(5))",
        "fill(lambda: layout.decode(2**62))",
        "fill(lambda: layout.bounds())",
        "fill(lambda: past.id_at(start + next(count) * second))",
    ],
)
def test_running_out_of_memory_is_a_memory_error(call):
    run_program(f"""
        import datetime, itertools, resource
        ids, mask = snowmint.Generator(node=1, layout="bulk"), snowmint.Mask(bytes(32))
        layout, past = snowmint.Layout("classic"), snowmint.Backfill("twitter", range(1))
        start, second = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(seconds=1)
        count, kept = itertools.count(), [None] * 2_000_000
        def fill(make):
            for index in range(len(kept)):
                kept[index] = make()
        size = int(open("/proc/self/status").read().split("VmData:")[1].split()[0]) * 1024
        resource.setrlimit(resource.RLIMIT_DATA, (size + 2**20, -1))
        try:
            {call}
        except MemoryError:
            kept.clear()
        else:
            sys.exit("the limit was not reached")
        resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))
        ids.next_id()
    """)


def test_at_the_limit_of_threads(monkeypatch):
    # The real limit does not hold for root.
    shim = """
        int pthread_create(void *a, void *b, void *c, void *d) {
            int (*real)(void *, void *, void *, void *) = dlsym(RTLD_NEXT, "pthread_create");
            return access("no-threads", F_OK) == 0 ? 11 : real(a, b, c, d);
        }
    """
    preload(monkeypatch, shim)
    run_program("""
        import asyncio
        ids = snowmint.Generator(store="ids", layout="js_safe", max_wait="30s")
        os.environ["SNOWMINT_STORE"] = "other"
        open("no-threads", "w").close()
        assert len(set(ids.take(2000) + [ids.next_id() for _ in range(2000)])) == 4000 and ids.health().full_ticks
        for call in (snowmint.next_id, lambda: asyncio.run(snowmint.next_id_async()), snowmint.Generator):
            assert "thread" in str(raised(snowmint.StoreError, call))
        ids.suspend()
        raised(snowmint.StoreError, ids.resume)
        ids.close()
        os.remove("no-threads")
        snowmint.next_id()
    """)


def test_a_fork_during_a_name_lookup(store, monkeypatch):
    # The resolver holds its locks for microseconds. This holds one for long enough to aim a fork at.
    shim = """
        #include <fcntl.h>
        #include <pthread.h>
        int getaddrinfo(void *a, void *b, void *c, void *d) {
            static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
            pthread_mutex_lock(&lock);
            close(creat("looking-up", 0600));
            usleep(200000);
            pthread_mutex_unlock(&lock);
            int (*real)(void *, void *, void *, void *) = dlsym(RTLD_NEXT, "getaddrinfo");
            return real(a, b, c, d);
        }
    """
    preload(monkeypatch, shim)
    monkeypatch.setenv("SNOWMINT_STORE", store.url.replace("127.0.0.1", "localhost"))
    run_program("""
        first = threading.Thread(target=snowmint.next_id)
        first.start()
        while not os.path.exists("looking-up"):
            time.sleep(0.001)
        fork(snowmint.next_id)()
        first.join()
    """)
