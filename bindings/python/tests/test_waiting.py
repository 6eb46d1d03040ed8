"""Each wait here would last a minute or more. Another thread sends the Ctrl-C, so that thread must get to run."""

import pytest

from support import run_program

INTERRUPT = """
        def interrupt(call):
            signal.signal(signal.SIGINT, signal.default_int_handler)
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            # Python would raise KeyboardInterrupt after a call that ignored it, too. So end such a call by force.
            signal.alarm(20)
            raised(KeyboardInterrupt, call)
"""


@pytest.mark.parametrize("call", ["lambda: [ids.next_id() for _ in range(9)]", "lambda: ids.take(9)"])
def test_ctrl_c_ends_a_wait_for_an_id(call):
    run_program(f"""{INTERRUPT}
        # It has two IDs a minute. The epoch starts a tick soon, because a new generator may wait for one.
        epoch = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 58))
        layout = "time=30,node=4,sequence=1,tick=60s,epoch=" + epoch
        ids = snowmint.Generator(node=1, layout=layout, max_wait="10m")
        interrupt({call})
    """)


def test_ctrl_c_ends_a_wait_for_a_node_and_the_node_is_not_kept():
    run_program(f"""{INTERRUPT}
        settings = dict(store="ids", node=0, claim_timeout="10m")
        with snowmint.Generator(**settings):
            interrupt(lambda: snowmint.Generator(**settings))
        time.sleep(1)
        snowmint.Generator(**settings).next_id()
    """)


@pytest.mark.parametrize("call", ["next_id", "health"])
def test_ctrl_c_ends_a_childs_wait_for_a_node_and_it_can_go_on(call):
    run_program(f"""{INTERRUPT}
        ids = snowmint.Generator(store="ids", nodes=range(2), claim_timeout="10m")
        def child():
            with snowmint.Generator(store="ids", node=1):
                interrupt(ids.{call})
            assert ids.layout.decode(ids.next_id()).node == 1
        fork(child)()
    """)
