"""What the hosts of one run share for their downloads."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from gpuprov.core.findings import Finding
from gpuprov.downloads.access import Access
from gpuprov.downloads.gate import Gate
from gpuprov.downloads.store import Store
from gpuprov.host.options import Options

if TYPE_CHECKING:
    from gpuprov.bundle.store import Bundle
    from gpuprov.downloads.fetcher import Fetcher


class Supply:
    def __init__(self, options: Options, bundle: "Bundle | None" = None) -> None:
        self.gate = Gate(options.max_downloads)
        self.bundle = bundle
        self._options = options
        self._lock = threading.Lock()
        self._fetcher: Fetcher | None = None

    def store(self, access: Access, warn: Callable[[Finding], None]) -> Store:
        if self.bundle:
            return self.bundle
        # Slow to import, and a converged run fetches nothing.
        from gpuprov.downloads.fetcher import Fetcher, NetworkStore

        with self._lock:
            self._fetcher = self._fetcher or Fetcher(self._options.timeout)
            return NetworkStore(self._fetcher, access, warn)

    def close(self) -> None:
        """Ends the downloads that are under way, and brings the cache down to its limit."""
        with self._lock:
            if self._fetcher:
                self._fetcher.close(self._options.cache_limit)
