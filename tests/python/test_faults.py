"""Ctrl-C, forks, threads and a shortage of memory."""

import os
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from test_real_input import every_method

import unbraid
from bench.datasets import ROOT, autoregressive, mix

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals, fork and limits"),
    pytest.mark.filterwarnings("ignore::unbraid.ConvergenceWarning"),
]
X = mix(autoregressive(np.linspace(-0.7, 0.7, 8), 60_000, density="laplace")).X


def run_script(body):
    script = "import numpy as np, unbraid\n" + textwrap.dedent(body)
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture
def ctrl_c_heard():
    """A shell starts its background jobs with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@every_method
@pytest.mark.usefixtures("ctrl_c_heard")
@pytest.mark.parametrize("late", [False, True])
def test_ctrl_c_stops_a_fit(method, late):
    # The last iteration has the most to unwind.
    target = unbraid.fit(X, method=method).n_iter_ if late else 1
    seen = []

    def interrupt(_stage, iteration, _change):
        seen.append(iteration)
        if iteration == target:
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        unbraid.fit(X, method=method, progress=interrupt)
    assert seen.index(target) == len(seen) - 1


def test_a_signal_reaches_a_fit_that_has_no_callback():
    # Left alone, this fit would read for days.
    outcome = run_script("""
        import signal
        endless = np.broadcast_to(np.arange(8.0), (10**13, 8))
        unbraid.numerical_rank(endless[:9])
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for call in (unbraid.fit, unbraid.numerical_rank):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.2)
                call(endless)
            except KeyboardInterrupt:
                print("stopped")
    """)
    assert outcome.split() == ["stopped", "stopped"]


def test_a_forked_child_fits_after_its_parent_used_threads():
    outcome = run_script("""
        import multiprocessing
        X = np.random.default_rng(0).laplace(size=(100_000, 16))
        def fit(_=None):
            return unbraid.fit(X, method="fastica", n_threads=2).components_
        before = fit()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            children = pool.map_async(fit, range(2)).get(120)
        print(all((other == before).all() for other in [*children, fit()]))
    """)
    assert outcome == "True"


@every_method
def test_fits_in_several_threads_do_not_disturb_each_other(method):
    def separate(length):
        data = X[:length]
        return unbraid.fit(data, method=method, max_iter=5).transform(data)

    lengths = [20_000, 5000, 20_000, 9001]
    with ThreadPoolExecutor(4) as pool:
        for length, found in zip(lengths, pool.map(separate, lengths), strict=True):
            np.testing.assert_array_equal(found, separate(length))


@pytest.mark.parametrize("n_threads", [1, 2])
def test_running_out_of_memory_is_an_error(n_threads):
    outcome = run_script(f"""
        import resource
        rng = np.random.default_rng(0)
        X = rng.standard_normal((3000, 2000), np.float32)
        small = rng.laplace(size=(50_000, 16))
        def fit(data):
            return unbraid.fit(data, method="fastica", n_threads={n_threads})
        fit(small)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        for spare in (8, 40, 72):
            resource.setrlimit(resource.RLIMIT_AS, (used + (spare << 20), resource.RLIM_INFINITY))
            try:
                fit(X)
            except MemoryError:
                print("refused")
        print(fit(small).n_components_)
    """)
    assert outcome.split() == ["refused"] * 3 + ["16"]


def test_a_long_eigendecomposition_can_be_cancelled():
    # Few samples make the first pass one short step, so further calls come from the decomposition.
    data = np.random.default_rng(0).standard_normal((500, 900), np.float32)
    calls = []

    def cancel_at_the_fourth(*_):
        calls.append(None)
        if len(calls) == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        unbraid.fit(data, progress=cancel_at_the_fourth)


def test_a_thread_limit_holds_for_the_first_fit():
    script = """
        import os
        from threadpoolctl import threadpool_limits

        X = np.random.default_rng(0).laplace(size=(100_000, 16))
        before = len(os.listdir("/proc/self/task"))
        with threadpool_limits(1):
            unbraid.fit(X, method="fastica")
        print(len(os.listdir("/proc/self/task")) - before)
    """
    assert run_script(script) == "0"
