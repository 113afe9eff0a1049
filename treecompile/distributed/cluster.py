"""Reaches a Dask cluster, and turns its failures into messages."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from typing import Any

from distributed import Client, KilledWorker, LocalCluster, get_client
from distributed.comm import inproc
from distributed.comm.addressing import resolve_address

from treecompile.ir import TreecompileError
from treecompile.progress import Progress

# A result that stays on the workers. Dask computes it again if its worker dies.
Remote = Any

_CONNECT_SECONDS = 5
_FAN_IN = 8


class Cluster:
    def __init__(self, client: Client) -> None:
        self.client: Any = client

    def run(self, work: Callable[..., object], *arguments: object, near: str = "") -> Remote:
        """Prefers the worker `near`, for as long as it lives."""
        where = {"workers": [near], "allow_other_workers": True} if near else {}
        return self.client.submit(work, *arguments, pure=False, **where)

    def share(self, value: object) -> Remote:
        """Sends once what many tasks need. Unlike scattered data, it outlives any worker."""
        return self.run(_same, value)

    def reduce(self, combine: Callable[..., object], results: Sequence[Remote]) -> Remote:
        """Combines results in order, a few at a time."""
        while len(results) > 1:
            starts = range(0, len(results), _FAN_IN)
            results = [self.run(combine, *results[at : at + _FAN_IN]) for at in starts]
        return results[0]

    def fetch(self, results: Remote) -> Any:
        return self.client.gather(results)


@contextmanager
def connect(scheduler: object, threads: int | None, progress: Progress) -> Iterator[Cluster]:
    """`scheduler` is an address, a client, `local`, or `None` for the current client."""
    with ExitStack() as stack:
        client: Any = _client(scheduler, threads, stack)
        try:
            if not client.nthreads():
                progress("Waiting for a worker to join the cluster")
            _require_one_version(client)
            yield Cluster(client)
        except KilledWorker as error:
            raise TreecompileError(
                "Workers keep dying on one task, most likely for lack of memory. "
                "Split the table into smaller parts, or give each worker more."
            ) from error
        except ImportError as error:
            raise TreecompileError(
                f"The cluster failed: {error}. Install this version of treecompile[dask] on the "
                "scheduler and on every worker."
            ) from error
        except (CancelledError, OSError) as error:
            reason = str(error).partition("\n")[0].rstrip(".")
            raise TreecompileError(
                f"The cluster stopped working: {reason}. Check its scheduler and its files."
            ) from error


def _require_one_version(client: Any) -> None:
    """Another release could read or count the rows differently, without any error."""
    found = client.get_versions(packages=["treecompile"])
    ours = found["client"]["packages"]["treecompile"]
    for address, worker in found["workers"].items():
        if (theirs := worker["packages"]["treecompile"]) and ours and theirs != ours:
            raise TreecompileError(
                f"The worker at {address} has treecompile {theirs}, and this machine has {ours}. "
                "Install one version on both."
            )


def _client(scheduler: object, threads: int | None, stack: ExitStack) -> Any:
    if isinstance(scheduler, Client):
        return scheduler
    if scheduler is None:
        try:
            return get_client()
        except ValueError:
            scheduler = "local"
    if scheduler == "local":
        # Dask would look for a route to the internet, only to name its in-process queues.
        inproc.global_manager._ip = inproc.global_manager._ip or "127.0.0.1"
        # The kernels release the GIL, so threads do as well as processes and start at once.
        # Over TCP, any other user of this machine could send the scheduler code to run.
        scheduler = stack.enter_context(
            LocalCluster(  # type: ignore[no-untyped-call]
                n_workers=1,
                threads_per_worker=threads,
                processes=False,
                protocol="inproc://",
                dashboard_address=None,
                worker_dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,
            )
        )
    try:
        if isinstance(scheduler, str):
            resolve_address(scheduler)  # A client with a malformed address hangs as it closes.
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise TreecompileError(
            f"Cannot reach a Dask scheduler at {scheduler}: {error}. Give its address, such as "
            "tcp://HOST:8786, or use --scheduler local."
        ) from error
    stack.callback(client.close)
    return client


def _same(value: object) -> object:
    return value
