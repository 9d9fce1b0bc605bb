"""The orders that no robot has yet."""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections import deque
from collections.abc import Iterator
from operator import attrgetter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from warehouse.orders import Order

_NUMBER = attrgetter("number")


class Backlog:
    """Open orders, in one queue for each job: a pick and a drop.

    Whatever holds up an order holds up all of its job, so the dispatcher looks only at the oldest of each.
    """

    def __init__(self) -> None:
        self._queues: dict[tuple[int, int], deque[Order]] = {}
        self.heads: list[Order] = []  # the oldest order of each job, oldest first

    def __bool__(self) -> bool:
        return bool(self.heads)

    def __len__(self) -> int:
        return sum(map(len, self._queues.values()))

    def add(self, order: Order) -> None:
        queue = self._queues.setdefault((order.pick, order.drop), deque())
        if queue:
            del self.heads[bisect_left(self.heads, queue[0].number, key=_NUMBER)]
        insort(queue, order, key=_NUMBER)
        insort(self.heads, queue[0], key=_NUMBER)

    def remove_head(self, order: Order) -> None:
        del self.heads[bisect_left(self.heads, order.number, key=_NUMBER)]
        queue = self._queues[order.pick, order.drop]
        queue.popleft()
        if queue:
            insort(self.heads, queue[0], key=_NUMBER)
        else:
            del self._queues[order.pick, order.drop]

    def oldest_first(self) -> Iterator[Order]:
        """The head of each job. When one is removed meanwhile, the next of its job comes up in its turn."""
        heads = self.heads
        place = 0
        while place < len(heads):
            order = heads[place]
            yield order
            place = bisect_right(heads, order.number, key=_NUMBER)

    def same_job(self, order: Order) -> Iterator[Order]:
        return iter(self._queues[order.pick, order.drop])
