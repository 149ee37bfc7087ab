"""Ctrl-C reaches a run that waits for its hosts."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gpuprov.fleet.waiting import map_in


def test_a_signal_that_lands_on_a_hosts_thread_still_interrupts():
    stopped, seen = threading.Event(), []

    def work(host):
        time.sleep(0.1)  # until the main thread waits
        signal.pthread_kill(threading.get_ident(), signal.SIGUSR1)
        seen.append((host, stopped.wait(20)))

    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with ThreadPoolExecutor(1) as pool:
            with pytest.raises(KeyboardInterrupt):
                map_in(pool, work, ["first", "queued"])
            stopped.set()
    finally:
        signal.signal(signal.SIGUSR1, before)

    assert seen == [("first", True)]
