"""One loopback HTTP server in place of the vendors and the distributions, with faults on demand."""

import base64
import contextlib
import re
import socket
import threading
import zlib
from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from tests.lab import trees
from tests.lab.debs import AptRepository
from tests.lab.rpms import RpmRepository


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.owner.connections.add(self.connection)
        with contextlib.suppress(OSError):
            super().handle()
        self.server.owner.connections.discard(self.connection)

    def do_GET(self):
        self.server.owner.answer(self)

    do_HEAD = do_GET

    def begin(self, status, length=0, headers=()):
        self.send_response(status)
        for name, value in (("Content-Length", length), *headers):
            self.send_header(name, value)
        self.end_headers()

    def write(self, data):
        if self.command != "HEAD":
            self.wfile.write(data)

    def log_message(self, *_):
        pass


class _Listener(ThreadingHTTPServer):
    request_queue_size = 1024


class Server:
    """Listens on loopback; after `stop`, `start` takes the same port again."""

    def __init__(self):
        self.port, self._listener, self.connections = 0, None, set()
        self.requests = []  # the path of every request, in order
        self.start()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def start(self):
        self._listener = _Listener(("127.0.0.1", self.port), Handler)
        self._listener.owner, self.port = self, self._listener.server_port
        threading.Thread(target=self._listener.serve_forever, args=(0.05,), daemon=True).start()

    def stop(self):
        """Switch it off: connections are refused."""
        if self._listener:
            self._listener.shutdown()
            self._listener.server_close()
            self._listener = None
        for connection in list(self.connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


@dataclass
class Fault:
    """Lasts until `end`, or the end of a `with` block, or `times` requests. `hit` is set at the first."""

    kind: str
    glob: str
    value: object = None
    times: float = float("inf")
    hit: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)

    def end(self):
        self.ended.set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.end()


class Mirror(Server):
    """Globs match the whole path, such as `/amd/*/rocblas_*.deb`; `*` crosses slashes."""

    def __init__(self, directory):
        self._own, self._faults, self._served = directory, [], {}
        self.resumes = False  # whether it honours Range and If-None-Match, as the vendors' servers do
        self.sent = Counter()  # the bytes of content, by path
        self.turned_away = []
        super().__init__()
        self.amd, self.nvidia = f"{self.url}/amd", f"{self.url}/nvidia"

    def down(self, glob="*", **limit):
        """Hang up without an answer."""
        return self._add("down", glob, **limit)

    def stall(self, glob="*", **limit):
        """Send half of the file and then nothing, until the fault ends."""
        return self._add("stall", glob, **limit)

    def slow(self, glob="*", seconds=1.0, **limit):
        return self._add("slow", glob, seconds, **limit)

    def missing(self, glob, status=404, **limit):
        return self._add("status", glob, status, **limit)

    def corrupt(self, glob, **limit):
        """Serve the right length with wrong bytes in the middle."""
        return self._add("corrupt", glob, **limit)

    def substitute(self, glob, content, **limit):
        return self._add(
            "substitute", glob, content.encode() if isinstance(content, str) else content, **limit
        )

    def require_login(self, user, password, glob="/[an]*"):
        """Basic authentication; by default for /amd and /nvidia."""
        return self._add("login", glob, basic(user, password))

    def cut_off_hosts(self):
        """Hang up on every client but gpuprov itself, and list what they asked for in `turned_away`."""
        return self._add("cut-off", "*")

    def break_off(self, glob, **limit):
        """Send half of the file and hang up."""
        return self._add("break", glob, **limit)

    def heal(self):
        for fault in self._faults:
            fault.end()

    def _add(self, *arguments, **limit):
        self._faults.append(Fault(*arguments, **limit))
        return self._faults[-1]

    def add_apt_repository(self, path, packages, key="os", suite="", **release):
        """Publish a test's own packages, and return the URL. Its files hide the mirror's of the same path."""
        trees.publish(self._own, [AptRepository(path.strip("/"), packages, key, suite, release)])
        return f"{self.url}/{path.strip('/')}"

    def add_rpm_repository(self, path, packages, key="os"):
        trees.publish(self._own, [RpmRepository(path.strip("/"), packages, key)])
        return f"{self.url}/{path.strip('/')}"

    def add_file(self, path, content):
        """A directory's `index.html` is served as its page."""
        file = self._own / path.strip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)

    def serve(self, path, directory):
        """Publish a directory of this machine, and return its URL. Its files hide the stand-ins'."""
        self._served[tuple(path.strip("/").split("/"))] = directory
        return f"{self.url}/{path.strip('/')}"

    def read(self, path):
        """What a healthy mirror serves at the path, or None."""
        parts = [part for part in path.split("/") if part not in ("", ".")]
        if not parts or ".." in parts:
            return None
        places = [self._own.joinpath(*parts), self._own.joinpath(*parts, "index.html")]
        for top, directory in self._served.items():
            if tuple(parts[: len(top)]) == top:
                places.append(directory.joinpath(*parts[len(top) :]))
        if parts[0] in trees.PUBLISHERS:
            places.append(trees.tree(parts[0]).joinpath(*parts[1:]))
        return next((place.read_bytes() for place in places if place.is_file()), None)

    def answer(self, request):
        path = unquote(urlsplit(request.path).path).replace("/./", "/").replace("//", "/")
        self.requests.append(path)
        faults = {}
        for fault in self._faults:
            if fault.times > 0 and not fault.ended.is_set() and fnmatchcase(path, fault.glob):
                fault.times -= 1
                fault.hit.set()
                faults[fault.kind] = fault
        if "slow" in faults:
            faults["slow"].ended.wait(faults["slow"].value)
        data = faults["substitute"].value if "substitute" in faults else self.read(path)
        if "cut-off" in faults and not request.headers.get("User-Agent", "").startswith("gpuprov/"):
            self.turned_away.append(path)
            request.close_connection = True
        elif "down" in faults:
            request.close_connection = True
        elif "login" in faults and request.headers["Authorization"] != faults["login"].value:
            request.begin(401, headers=[("WWW-Authenticate", 'Basic realm="mirror"')])
        elif "status" in faults or data is None:
            request.begin(faults["status"].value if "status" in faults else 404)
        else:
            self._send(request, path, data, faults)

    def _send(self, request, path, data, faults):
        middle, status, start = len(data) // 2, 200, 0
        headers = [("Content-Type", "text/html")] if path.endswith("/") else []
        if "corrupt" in faults:
            data = data[:middle] + bytes(byte ^ 1 for byte in data[middle : middle + 8]) + data[middle + 8 :]
        if self.resumes:
            headers.append(("ETag", tag := f'"{zlib.crc32(data)}"'))
            if request.headers["If-None-Match"] == tag:
                return request.begin(304, 0, headers)
            if rest := re.fullmatch(r"bytes=([0-9]+)-", request.headers["Range"] or ""):
                status, start = 206, int(rest[1])
                if start >= len(data):
                    return request.begin(416)
                headers.append(("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}"))
        request.begin(status, len(data) - start, headers)
        first, second = memoryview(data)[start:middle], memoryview(data)[max(start, middle) :]
        self.sent[path] += len(first)
        request.write(first)
        if "stall" in faults:
            faults["stall"].ended.wait()
        if "break" in faults:
            request.close_connection = True
            return None
        self.sent[path] += len(second)
        return request.write(second)
