"""Timing, peak memory and Markdown output, shared by the benchmarks."""

import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import psutil


def race(jobs, repeats=3, patience=6.0):
    """Each job's best time and its result. They take turns, so that noise falls on all alike.

    A job that has already used `patience` seconds is not repeated.
    """
    times, results = {name: [] for name in jobs}, {}
    for _ in range(repeats):
        for name, job in jobs.items():
            if sum(times[name]) < patience:
                start = time.perf_counter()
                results[name] = job()
                times[name].append(time.perf_counter() - start)
    return {name: min(taken) for name, taken in times.items()}, results


@contextmanager
def watching_memory(process):
    """Gives a list whose last item becomes the peak resident size, sampled every 2 ms."""
    peak, done = [process.memory_info().rss], threading.Event()

    def watch():
        with suppress(psutil.Error):
            while not done.wait(0.002):
                peak[-1] = max(peak[-1], process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()


def peak_megabytes(command):
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    with watching_memory(psutil.Process(child.pid)) as peak:
        if child.wait():
            raise RuntimeError(f"{command} failed")
    return peak[-1] / 1e6


def heading(*names):
    print()
    row(*names)
    row("---", *["--:"] * (len(names) - 1))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
