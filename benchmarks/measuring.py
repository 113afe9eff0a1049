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
def watching_memory(*pids, every=0.002):
    """Gives each process's peak resident size in bytes, sampled until the block ends."""
    processes = [psutil.Process(pid) for pid in pids]
    peaks, done = dict.fromkeys(pids, 0), threading.Event()

    def watch():
        while not done.wait(every):
            for process in processes:
                with suppress(psutil.Error):
                    peaks[process.pid] = max(peaks[process.pid], process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()


def peak_megabytes(command):
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    with watching_memory(child.pid) as peaks:
        if child.wait():
            raise RuntimeError(f"{command} failed")
    return peaks[child.pid] / 1e6


def heading(*names):
    print()
    row(*names)
    row("---", *["--:"] * (len(names) - 1))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
