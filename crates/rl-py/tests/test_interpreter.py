"""The interpreter outlives signals, forks and a lack of memory."""

import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and signals")

ENDLESS = {
    "learning": "rl.run({'model': {'kind': 'taxi', 'gamma': 0.9}, 'runs': 4, 'steps': 10**12,"
    " 'learn': [{'method': 'sarsa'}]})",
    "planning": "rl.solve('car-rental', 0.9999999, sweeps=10**9)",
}


@pytest.mark.parametrize("call", ENDLESS)
def test_other_threads_go_on_and_ctrl_c_stops_the_work(script, call):
    """The signal comes from a Python thread, so the call has released the interpreter."""
    printed = script(f"""
        import os, signal, threading, time
        import tabular_rl as rl
        threads = len(os.listdir("/proc/self/task"))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            {ENDLESS[call]}
        except KeyboardInterrupt:
            print("stopped")
        # The work itself must end too, and with it the threads.
        while len(os.listdir("/proc/self/task")) > threads:
            time.sleep(0.05)
        print(rl.solve("forest", 0.9).stop)
    """)
    assert printed == ["stopped", "converged"]


@pytest.mark.parametrize(
    "call",
    [
        "rl.load('garnet', states=20_000_000)",
        "rl.solve(large, 0.9)",
        "large.to_arrays()",
        "rl.run({'model': large, 'steps': 10, 'learn': [{'method': 'sarsa'}]})",
    ],
)
def test_a_lack_of_memory_is_an_exception(script, call):
    printed = script(f"""
        import resource
        import tabular_rl as rl
        large = rl.load("garnet", states=1_000_000, actions=2, gamma=0.9)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        limits = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**20, limits[1]))
        try:
            {call}
        except MemoryError:
            print("refused")
        resource.setrlimit(resource.RLIMIT_AS, limits)
        print(rl.solve(large).stop)
    """)
    assert printed == ["refused", "converged"]


def test_a_forked_process_solves(script):
    printed = script("""
        import multiprocessing
        import tabular_rl as rl
        def stop(states):
            return rl.solve(rl.load("garnet", states=states), 0.9).stop
        stop(50_000)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(*pool.map(stop, [10, 50_000]))
    """)
    assert printed == ["converged"] * 2


def test_only_numpy_is_needed(script):
    printed = script("""
        import sys
        sys.modules.update(pandas=None, scipy=None, gymnasium=None)
        import tabular_rl as rl
        best = rl.solve(rl.Model.from_arrays(*rl.load("forest").to_arrays()), 0.9)
        try:
            best.to_frame()
        except ImportError as error:
            print(error)
    """)
    assert printed[-3:] == ["pip", "install", "pandas"]


def test_a_small_problem_starts_no_threads(script):
    """Threads of the calling thread's making would be missing after a fork."""
    printed = script("""
        import os
        import numpy as np
        import tabular_rl as rl
        before = len(os.listdir("/proc/self/task"))
        rng = np.random.default_rng(0)
        for states, actions in (250, 1), (100, 8), (3, 2500):
            P = rng.dirichlet(np.ones(states), (states, actions))
            model = rl.Model.from_arrays(P, rng.random((states, actions)))
            rl.solve(model, 0.999).stationary()
            rl.evaluate(model, np.zeros(states, int), average=True).q
        print(len(os.listdir("/proc/self/task")) - before)
    """)
    assert printed == ["0"]
