"""Slow and distant links, as TCP relays on loopback. Not every kernel has the queues that `tc` would need."""

import asyncio
import threading
import time
from contextlib import suppress

_CHUNK_BYTES = 32 * 1024


class Link:
    """All its connections share its rate, towards the clients."""

    def __init__(self, *, bits_per_second: float = 0, round_trip: float = 0) -> None:
        self.bits_per_second, self._delay = bits_per_second, round_trip / 2
        self.received = 0
        """The bytes that have reached the clients, with HTTP's headers."""
        self._free_at = 0.0
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def port_for(self, target: int, port: int = 0) -> int:
        async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            # TCP's own handshake.
            await asyncio.sleep(2 * self._delay)
            their_reader, their_writer = await asyncio.open_connection("127.0.0.1", target)
            await asyncio.gather(
                self._copy(reader, their_writer, False), self._copy(their_reader, writer, True)
            )

        started = asyncio.run_coroutine_threadsafe(asyncio.start_server(serve, "127.0.0.1", port), self._loop)
        return int(started.result().sockets[0].getsockname()[1])

    async def _copy(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, is_down: bool) -> None:
        under_way: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

        async def deliver() -> None:
            with suppress(OSError):
                while True:
                    due, data = await under_way.get()
                    await asyncio.sleep(due - time.monotonic())
                    if not data:
                        break
                    writer.write(data)
                    await writer.drain()
            writer.close()

        delivery = asyncio.create_task(deliver())
        with suppress(OSError):
            while not delivery.done() and (data := await reader.read(_CHUNK_BYTES)):
                if is_down:
                    await self._pass(len(data))
                under_way.put_nowait((time.monotonic() + self._delay, data))
        under_way.put_nowait((time.monotonic() + self._delay, b""))
        await delivery

    async def _pass(self, count: int) -> None:
        self.received += count
        if self.bits_per_second:
            # A little credit makes up for the sleeps that end late.
            self._free_at = max(self._free_at, time.monotonic() - 0.05) + 8 * count / self.bits_per_second
            await asyncio.sleep(self._free_at - time.monotonic())
