"""Running a method over many photos on every core."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from threading import local
from typing import TypeVar

from core import usable_cores
from core.faces.methods import Method, load_method
from core.settings import Faces

Item = TypeVar("Item")
Result = TypeVar("Result")


def on_all_cores(work: Callable[[Item, Method], Result], items: Iterable[Item], faces: Faces) -> Iterator[Result]:
    """Results in order. Threads suffice, since decoding and inference release the GIL."""
    own = local()

    def run(item: Item) -> Result:
        if not hasattr(own, "method"):
            own.method = load_method(faces)
        return work(item, own.method)

    cores = usable_cores()
    with ThreadPoolExecutor(cores) as pool:
        pending: deque[Future[Result]] = deque()  # few at a time: memory stays flat and Ctrl-C is prompt
        for item in items:
            pending.append(pool.submit(run, item))
            if len(pending) > 4 * cores:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
