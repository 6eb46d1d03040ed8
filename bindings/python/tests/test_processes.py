"""Forks and exits. Each test is a program of its own, because it needs a real exit."""

import os

import pytest

import snowmint
from support import run_program


def free_nodes(url, namespace, count):
    """Which of the first nodes can be leased at once."""
    free = set()
    for node in range(count):
        try:
            snowmint.Generator(store=url, namespace=namespace, node=node, claim_timeout=0).close()
            free.add(node)
        except snowmint.StoreError:
            pass
    return free


@pytest.mark.parametrize("clock", ["tsc", "ticker"])
def test_children_and_grandchildren_lease_their_own_nodes(clock):
    program = """
        ids = snowmint.Generator(store="ids", clock=sys.argv[1])
        os.chdir("/")
        def family(depth, *ancestors):
            node = ids.layout.decode(ids.take(1)[0] if depth % 2 else ids.next_id()).node
            assert node not in ancestors and node == ids.health().node
            if depth < 3:
                fork(lambda: family(depth + 1, node, *ancestors))()
            assert ids.layout.decode(ids.next_id()).node == node
            print(node, flush=True)
        family(0)
    """
    assert len(set(run_program(program, clock).split())) == 4


@pytest.mark.parametrize("store", [None, "ids"])
def test_a_fixed_node_is_refused_in_a_child(store):
    run_program(f"""
        ids = snowmint.Generator(node=7, store={store!r})
        def child():
            assert "node 7" in str(raised(snowmint.ForkError, ids.next_id))
            raised(snowmint.ForkError, lambda: ids.take(5))
            assert not ids.health() and "parent" in ids.health().reason and "inherited" in repr(ids)
        fork(child)()
        ids.next_id()
    """)


def test_a_closed_generator_stays_closed_in_a_child():
    run_program("""
        ids = snowmint.Generator(store="ids")
        ids.close()
        fork(lambda: raised(snowmint.ClosedError, ids.next_id))()
    """)


@pytest.mark.parametrize("kind", ["directory", "postgres"])
def test_a_child_releases_nothing_of_its_parents(kind, postgres):
    program = """
        settings = dict(store=sys.argv[1], namespace="parent", claim_timeout=0)
        held = [snowmint.Generator(**settings)]
        for child in (lambda: None, held.clear, lambda: held[0].close(), lambda: held[0].next_id()):
            fork(child)()
            raised(snowmint.StoreError, lambda: snowmint.Generator(node=0, **settings))
            assert held[0].health().node == 0 and held[0].next_id()
    """
    run_program(program, postgres.url if kind == "postgres" else "ids")


def test_the_threads_of_a_child_share_one_lease():
    run_program("""
        from concurrent.futures import ThreadPoolExecutor
        ids = snowmint.Generator(store="ids", nodes=range(2), claim_timeout="2s")
        def child():
            together = threading.Barrier(8)
            def mint(_):
                together.wait()
                return ids.next_id()
            minted = set(ThreadPoolExecutor(8).map(mint, range(8)))
            assert len(minted) == 8 and {ids.layout.decode(id).node for id in minted} == {1}
        fork(child)()
    """)


def test_a_child_tries_again_after_a_failed_lease():
    run_program("""
        ids = snowmint.Generator(store="ids", nodes=range(2), claim_timeout=0)
        def child():
            other = snowmint.Generator(store="ids", node=1)
            error = raised(snowmint.StoreError, ids.next_id)
            assert (ids.health().node, ids.health().reason) == (None, str(error))
            other.close()
            assert ids.health().node == 1
        fork(child)()
    """)


def test_a_fork_while_another_thread_waits_for_a_node(postgres):
    program = """
        settings = dict(store=sys.argv[1], namespace="waiting", term="4s")
        ids = snowmint.Generator(nodes=range(3), claim_timeout="25s", **settings)
        def child():
            others = [snowmint.Generator(node=node, **settings) for node in (1, 2)]
            waiter = threading.Thread(target=ids.next_id)
            waiter.start()
            time.sleep(0.3)
            join = fork(ids.next_id)
            for other in others:
                other.close()
            join()
            waiter.join()
        fork(child)()
    """
    run_program(program, postgres.url)


def test_forks_while_other_threads_build_mint_and_close():
    run_program("""
        ids = snowmint.Generator(store="ids", layout="js_safe", max_wait="20s")
        done = threading.Event()
        def repeat(call):
            while not done.is_set():
                call()
        calls = [lambda: ids.take(500), ids.health, lambda: snowmint.Generator(node=1).close()]
        threads = [threading.Thread(target=repeat, args=[call], daemon=True) for call in calls]
        for thread in threads:
            thread.start()
        for _ in range(25):
            fork(lambda: (ids.take(300), snowmint.Generator(node=2).next_id()))()
        done.set()
        for thread in threads:
            thread.join()
    """)


def test_exit_gives_back_the_nodes_of_parent_and_child(postgres):
    program = """
        import atexit, ctypes
        ids = snowmint.Generator(store=sys.argv[1], namespace="exit")
        # An extra reference keeps garbage collection from doing the hook's work.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(ids))
        atexit.register(lambda: print(ids.layout.decode(ids.next_id()).node))
        fork(ids.next_id)()
    """
    assert run_program(program, postgres.url).split() == ["1", "0"]
    assert free_nodes(postgres.url, "exit", 2) == {0, 1}


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_multiprocessing_workers_mint_distinct_ids(method, postgres):
    program = """
        import multiprocessing
        ids = snowmint.Generator(store=sys.argv[1], namespace=sys.argv[2])
        def work(together, results):
            minted = ids.take(20_000)
            together.wait()
            results.put(minted)
        if __name__ == "__main__":
            context = multiprocessing.get_context(sys.argv[2])
            together, results = context.Barrier(3), context.Queue()
            workers = [context.Process(target=work, args=(together, results)) for _ in range(3)]
            for worker in workers:
                worker.start()
            batches = [ids.take(20_000)] + [results.get(timeout=60) for _ in workers]
            for worker in workers:
                worker.join()
            print(len(set().union(*batches)), len({ids.layout.decode(batch[0]).node for batch in batches}))
    """
    assert run_program(program, postgres.url, method).split() == ["80000", "4"]


def test_a_second_process_on_a_fixed_node_is_refused():
    node = 100 + os.getpid() % 900  # Other runs of these tests may share the host.
    report = """
        try:
            snowmint.Generator(node=sys.argv[1], layout=sys.argv[2]).next_id()
        except snowmint.ConfigError as error:
            print(error)
    """

    def refusal(node, layout="classic"):
        return run_program(report, str(node), layout).strip()

    first, second = snowmint.Generator(node=node), snowmint.Generator(node=node)
    first.close()
    assert f"another process on this host has node {node} too" in refusal(node)
    assert refusal(node + 1) == refusal(node, "twitter") == ""
    second.close()
    assert refusal(node) == ""


def test_a_child_does_not_keep_its_parents_fixed_node_taken():
    run_program("""
        import warnings
        warnings.simplefilter("error", RuntimeWarning)
        node, (parent_is_done, done) = 100 + os.getpid() % 900, os.pipe()
        with snowmint.Generator(node=node):
            join = fork(lambda: os.read(parent_is_done, 1))
        snowmint.Generator(node=node).next_id()
        os.write(done, b".")
        join()
    """)
