"""Logs in (RFC 4252 and 4256).

paramiko's own methods sign before they know that the server wants a key, which would ask for every
passphrase and every touch of a hardware token, and they cost an extra round trip for each try.
"""

import re
from dataclasses import dataclass, field

from paramiko import Message
from paramiko.common import (
    MSG_SERVICE_REQUEST,
    MSG_USERAUTH_FAILURE,
    MSG_USERAUTH_INFO_REQUEST,
    MSG_USERAUTH_INFO_RESPONSE,
    MSG_USERAUTH_PK_OK,
    MSG_USERAUTH_REQUEST,
    MSG_USERAUTH_SUCCESS,
)

from gpuprov.core.errors import UnreachableError
from gpuprov.transport.attempt import Attempt
from gpuprov.transport.prompter import Questions
from gpuprov.transport.ssh import blobs
from gpuprov.transport.ssh.endpoint import Endpoint
from gpuprov.transport.ssh.keyring import Identity, Keyring
from gpuprov.transport.ssh.wire import Wire
from gpuprov.transport.stream import last_words

_Reply = tuple[int, Message]
_SWITCHES = {
    "publickey": "pubkeyauthentication",
    "keyboard-interactive": "kbdinteractiveauthentication",
    "password": "passwordauthentication",
}
_NO, _YES = b"\0", b"\1"
_PASSWORD_PROMPT = re.compile(r"(?i)^(?!.*(one.time|otp|new )).*password")


@dataclass(frozen=True)
class Credentials:
    keyring: Keyring
    questions: Questions | None
    password: str = field(repr=False)
    password_scope: str
    """Logins of one user in one scope share a typed password."""


class TooManyTriesError(Exception):
    """The server hung up at its MaxAuthTries. Another connection can go on from there."""


class Authenticator:
    """One login, which may take several connections: what was refused is not offered again."""

    def __init__(self, attempt: Attempt, endpoint: Endpoint, credentials: Credentials) -> None:
        self._attempt = attempt
        self._endpoint = endpoint
        self._credentials = credentials
        preferred = endpoint.option("preferredauthentications", ",".join(_SWITCHES)).split(",")
        methods = [
            name for name in preferred if name in _SWITCHES and endpoint.enabled(_SWITCHES[name], True)
        ]
        attempt.expect("ssh-agent and the key files")
        identities = credentials.keyring.identities(endpoint) if "publickey" in methods else []
        if not (credentials.password or credentials.questions):
            methods = [name for name in methods if name == "publickey"]
        self._offers: list[tuple[str, Identity | None]] = [
            (name, identity)
            for name in methods
            for identity in (identities if name == "publickey" else [None])
        ]
        self._keys_refused = 0
        self._password_sent = self._password_refused = False
        self._server_methods: list[str] = []
        self._notes: list[str] = []

    def authenticate(self, transport: Wire) -> None:
        """Only once the host key has been checked."""
        self._wire = transport
        transport.post(MSG_SERVICE_REQUEST, blobs.strings("ssh-userauth"))
        number, message = self._exchange(MSG_USERAUTH_REQUEST, self._request("none"))
        if number == MSG_USERAUTH_FAILURE:
            self._server_methods = message.get_list()
        offers = list(self._offers)
        while number != MSG_USERAUTH_SUCCESS:
            offer = next((offer for offer in offers if offer[0] in self._server_methods), None)
            if offer is None:
                raise self._failure()
            offers.remove(offer)
            number = self._try(offer)

    def _try(self, offer: tuple[str, Identity | None]) -> int:
        method, identity = offer
        self._password_sent = False
        try:
            if identity:
                reply = self._offer_key(identity)
            else:
                reply = self._offer_password() if method == "password" else self._converse()
        except EOFError:
            if "too many" not in self._wire.parting_words.lower():
                raise
            self._note_refused(offer)
            if not any(name in self._server_methods for name, _ in self._offers):
                raise self._failure() from None
            raise TooManyTriesError from None
        if reply is None:
            return MSG_USERAUTH_FAILURE
        number, message = reply
        accepted = number == MSG_USERAUTH_SUCCESS
        if number == MSG_USERAUTH_FAILURE:
            self._server_methods = message.get_list()
            accepted = message.get_boolean()  # The server wants a further method.
        if not accepted:
            self._note_refused(offer)
        elif identity:
            self._credentials.keyring.note_accepted(identity)
        return number

    def _note_refused(self, offer: tuple[str, Identity | None]) -> None:
        self._offers.remove(offer)
        self._keys_refused += offer[1] is not None
        if self._password_sent:  # A second wrong try would count towards locking the account.
            self._password_refused = True
            self._offers = [other for other in self._offers if other[1]]

    def _offer_key(self, identity: Identity) -> _Reply | None:
        if identity.public is None:
            self._unlock(identity)
        if not (public := identity.public or (identity.file and identity.file.public)):
            return None
        name, algorithm = self._algorithms(blobs.kind_of(public))
        offered = blobs.strings(name, public)
        if not identity.signs_freely:
            reply = self._exchange(MSG_USERAUTH_REQUEST, self._request("publickey") + _NO + offered)
            if reply[0] != MSG_USERAUTH_PK_OK:
                return reply
            self._unlock(identity)
        request = self._request("publickey") + _YES + offered
        signed = blobs.strings(self._wire.session_id) + bytes([MSG_USERAUTH_REQUEST]) + request
        self._attempt.expect("ssh-agent to sign")
        if signature := identity.sign(signed, algorithm):
            return self._exchange(MSG_USERAUTH_REQUEST, request + blobs.strings(signature))
        if identity.agent:
            self._notes.append(f"ssh-agent would not sign with {blobs.fingerprint(public)}")
        return None

    def _unlock(self, identity: Identity) -> None:
        if identity.file and not identity.agent and self._credentials.questions:
            identity.file.unlock(self._attempt, self._credentials.questions)

    def _algorithms(self, kind: str) -> tuple[str, str]:
        """The name to offer a key under, and its signature algorithm."""
        algorithm = kind.removesuffix(blobs.CERTIFICATE_SUFFIX)
        if algorithm != "ssh-rsa":
            return kind, algorithm
        listed = self._wire.server_extensions.get("server-sig-algs", b"rsa-sha2-512")
        algorithm = "rsa-sha2-512" if b"rsa-sha2-512" in listed else "rsa-sha2-256"
        # Before 7.8, OpenSSH knows RSA certificates only by their SHA-1 name, whatever the signature.
        if kind != "ssh-rsa" and re.search(r"OpenSSH_7\.[0-7]", self._wire.remote_version):
            return kind, algorithm
        return kind.replace("ssh-rsa", algorithm), algorithm

    def _offer_password(self) -> _Reply | None:
        if not (password := self._password()):
            return None
        return self._exchange(MSG_USERAUTH_REQUEST, self._request("password") + _NO + blobs.strings(password))

    def _converse(self) -> _Reply | None:
        if self._password_refused:
            return None
        request = self._request("keyboard-interactive") + blobs.strings("", "")
        number, message = self._exchange(MSG_USERAUTH_REQUEST, request)
        while number == MSG_USERAUTH_INFO_REQUEST:
            title, instructions, _language = (message.get_binary() for _ in range(3))
            answers = []
            for _ in range(min(message.get_int(), 100)):
                answers.append(self._answer(title + b"\n" + instructions, last_words(message.get_binary())))
                message.get_boolean()
            response = len(answers).to_bytes(4, "big") + blobs.strings(*answers)
            number, message = self._exchange(MSG_USERAUTH_INFO_RESPONSE, response)
        return number, message

    def _answer(self, context: bytes, prompt: str) -> str:
        if _PASSWORD_PROMPT.match(prompt) and not self._password_sent:
            return self._password()
        asked = f"{last_words(context)} {prompt}".strip().rstrip(":")
        if questions := self._credentials.questions:
            return questions.one_time_secret(self._attempt, f"{self._account} asks: {asked}")
        self._notes.append(f"it asks {asked!r}, which needs a terminal")
        raise self._failure()

    def _password(self) -> str:
        if self._password_refused:
            return ""
        credentials = self._credentials
        password = credentials.password
        if not password and credentials.questions:
            topic = ("ssh", self._endpoint.user, credentials.password_scope)
            password = credentials.questions.secret(self._attempt, f"SSH password for {self._account}", topic)
        self._password_sent = True
        return password.rstrip("\r\n")

    @property
    def _account(self) -> str:
        return f"{self._endpoint.user}@{self._endpoint.alias}"

    def _request(self, method: str) -> bytes:
        return blobs.strings(self._endpoint.user, "ssh-connection", method)

    def _exchange(self, number: int, body: bytes) -> _Reply:
        self._attempt.expect(f"{self._endpoint} to answer the login")
        self._wire.post(number, body)
        return self._wire.reply()

    def _failure(self) -> UnreachableError:
        refused = [f"{self._keys_refused} key{'s' * (self._keys_refused != 1)}"] if self._keys_refused else []
        refused += ["the password"] if self._password_refused else []
        causes = [
            f"it refused {' and '.join(refused)}" if refused else "there was nothing to offer it",
            f"it takes {last_words(', '.join(self._server_methods)) or 'no method'}",
            *self._notes,
            *(
                f"{file.path} {file.problem}"
                for file in self._credentials.keyring.files(self._endpoint)
                if file.problem
            ),
            *(f"{path} does not exist" for path in self._endpoint.options.get("missingidentityfile", ())),
        ]
        if banner := last_words(self._wire.login_banner):
            causes.append(f"it says: {banner}")
        return UnreachableError(
            "auth-failed",
            f"cannot log in to {self._endpoint} as {self._endpoint.user}: {'; '.join(causes)}",
            "Check the user name. Give an authorised key (ssh-add, or ansible_ssh_private_key_file) "
            "or a password (-k, or ansible_password).",
        )
