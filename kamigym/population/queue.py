"""The heap in which rivals sleep until their next visits."""

from kamigym.jit.compile import kernel
from kamigym.world.state.world import World


@kernel
def sink(world: World, position: int, at: int, mind: int) -> None:
    """Put a wake-up at `position` of the heap, or as far below it as it belongs."""
    heap = world.wake_ups
    while 2 * position + 1 < len(heap):
        child = 2 * position + 1
        child += child + 1 < len(heap) and heap[child + 1].at < heap[child].at
        if heap[child].at >= at:
            break
        heap[position].at, heap[position].mind = heap[child].at, heap[child].mind
        position = child
    heap[position].at, heap[position].mind = at, mind


@kernel
def wake_by(world: World, position: int, at: int) -> None:
    """Bring a wake-up forward, unless it comes sooner anyway. Only those above it change places."""
    heap = world.wake_ups
    at, mind = min(at, heap[position].at), heap[position].mind
    while position and heap[(position - 1) // 2].at > at:
        parent = (position - 1) // 2
        heap[position].at, heap[position].mind = heap[parent].at, heap[parent].mind
        position = parent
    heap[position].at, heap[position].mind = at, mind
