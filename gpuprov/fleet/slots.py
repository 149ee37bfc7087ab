"""The bound that `--serial` puts on the hosts that are out of service at once."""

import threading

from gpuprov.fleet.waiting import WAKE_SECONDS


class Slots:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._changed = threading.Condition()
        self._at_work: dict[str, bool] = {}
        """The hosts that are out of service. False for one that no thread is working to bring back."""
        self.is_closed = False

    @property
    def holders(self) -> list[str]:
        with self._changed:
            return sorted(self._at_work)

    def take(self, name: str, *, unless_closed: bool = False) -> bool:
        """Waits for a slot. False if none can come free."""
        with self._changed:
            while not (unless_closed and self.is_closed):
                if name in self._at_work or len(self._at_work) < self._limit:
                    self._at_work[name] = True
                    return True
                if not any(self._at_work.values()):
                    break
                self._changed.wait(WAKE_SECONDS)
            return False

    def hold(self, name: str, *, at_work: bool) -> None:
        """Counts a host that is out of service already, whatever the limit."""
        with self._changed:
            self._at_work[name] = at_work
            self._changed.notify_all()

    def release(self, name: str) -> None:
        with self._changed:
            self._at_work.pop(name, None)
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self.is_closed = True
            self._changed.notify_all()
