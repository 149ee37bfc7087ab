"""Which of paramiko's login methods to try, in which order, and what to say when none works."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import paramiko
from paramiko.auth_strategy import AuthStrategy

from gpuprov.core.errors import UnreachableError
from gpuprov.transport.attempt import Attempt
from gpuprov.transport.ssh import blobs, kerberos
from gpuprov.transport.ssh.client import OpenSshNeededError
from gpuprov.transport.ssh.config import ssh_program
from gpuprov.transport.ssh.credentials import PASSWORD_PROMPT, Credentials
from gpuprov.transport.ssh.keyring import Identity, Keyring
from gpuprov.transport.ssh.protocol import Transport
from gpuprov.transport.stream import last_words

# Each method's option in ssh_config, in OpenSSH's default order.
_OPTIONS = {
    "gssapi-with-mic": "gssapiauthentication",
    "publickey": "pubkeyauthentication",
    "keyboard-interactive": "kbdinteractiveauthentication",
    "password": "passwordauthentication",
}
_KERBEROS = "gssapi-with-mic"


class ReconnectError(Exception):
    """The server hung up at its MaxAuthTries, and another connection can go on with the remaining offers."""


class _Offer(NamedTuple):
    method: str
    identity: Identity | None = None


class LoginStrategy(AuthStrategy):
    """One login, which may take several connections: what was refused is not offered again.

    It replaces the inherited loop, which takes a server's "now a second method" for a finished login.
    """

    def __init__(
        self,
        attempt: Attempt,
        credentials: Credentials,
        keyring: Keyring,
        in_agent: Sequence[paramiko.AgentKey],
    ) -> None:
        super().__init__(paramiko.SSHConfig())
        self._attempt = attempt
        self._endpoint = endpoint = credentials.endpoint
        self._credentials = credentials
        self._keyring = keyring
        self._in_agent = in_agent
        self._methods = [
            name
            for name in endpoint.option("preferredauthentications", ",".join(_OPTIONS)).split(",")
            if name in _OPTIONS and endpoint.enabled(_OPTIONS[name], name != _KERBEROS)
        ]
        self._identities = keyring.identities(endpoint, in_agent) if "publickey" in self._methods else []
        self._offers: list[_Offer] = []
        for method in self._methods:
            if method == "publickey":
                self._offers += [_Offer(method, identity) for identity in self._identities]
            elif method != _KERBEROS and credentials.has_password:
                self._offers.append(_Offer(method))
        self._keys_refused = 0
        self._password_sent = self._password_refused = False
        self._server_methods: Sequence[str] = []
        self._notes: list[str] = []
        self._banner = b""

    def authenticate(self, transport: Any) -> Any:
        """paramiko calls this once the host key has been checked."""
        self._transport: Transport = transport
        self._await_server()
        try:
            transport.auth_none(self._endpoint.user)
        except paramiko.BadAuthenticationType as refusal:
            self._server_methods = refusal.allowed_types
        self._banner = transport.get_banner() or b""
        for offer in self.get_sources():
            self._try(offer)

    def get_sources(self) -> Iterator[Any]:
        """Each offer depends on the methods that the server named in its last reply."""
        untried = list(self._offers)
        while not self._transport.is_authenticated():
            offer = self._next_offer(untried)
            untried.remove(offer)
            yield offer

    def _next_offer(self, offers: Sequence[_Offer]) -> _Offer:
        """Hands over to `ssh`, if that has more methods, before prompting or risking a wrong password."""
        offer = next((offer for offer in offers if offer.method in self._server_methods), None)
        is_free_key = offer and offer.identity and not offer.identity.is_locked
        if not (is_free_key or self._password_refused) and ssh_program() and self._openssh_has_more():
            raise OpenSshNeededError
        if offer is None:
            raise self._failure()
        return offer

    def _openssh_has_more(self) -> bool:
        endpoint, methods = self._endpoint, set(self._methods) & set(self._server_methods)
        if _KERBEROS in methods and kerberos.has_ticket():
            return True
        if "publickey" not in methods:
            return False
        offered = {identity.public for identity in self._identities}
        files = self._keyring.files(endpoint)
        named = {file.public for file in files} | set(
            map(blobs.read_public, endpoint.paths("certificatefile"))
        )
        wanted_in_agent = {
            key.blob
            for key in self._in_agent
            if not endpoint.enabled("identitiesonly") or {key.blob, blobs.plain_key(key.blob)} & named
        }
        has_rsa_certificate = any(blobs.kind_of(blob or b"").startswith("ssh-rsa-cert") for blob in offered)
        return (
            bool(endpoint.option("pkcs11provider"))
            or any(file.needs_openssh and file.public not in offered for file in files)
            or bool(wanted_in_agent - offered)  # A certificate that the agent holds without its plain key.
            or (has_rsa_certificate and not self._transport.takes_rsa_certificates)
        )

    def _try(self, offer: _Offer) -> None:
        self._password_sent = False
        try:
            further = (
                self._offer_key(offer.identity) if offer.identity else self._offer_password(offer.method)
            )
        except (paramiko.SSHException, EOFError, OSError) as error:
            if "too many" in self._transport.disconnect_reason.lower():  # sshd's MaxAuthTries
                self._note_refused(offer)
                self._next_offer(self._offers)
                raise ReconnectError from error
            if not self._transport.is_active():
                raise
            if isinstance(error, paramiko.BadAuthenticationType):
                self._server_methods = error.allowed_types
            if isinstance(error, paramiko.AuthenticationException):
                self._note_refused(offer)
            elif offer.identity and offer.identity.agent_key and not isinstance(error, EOFError):
                self._offers.remove(offer)
                self._notes.append(f"ssh-agent would not sign with {offer.identity.agent_key.fingerprint}")
            else:
                raise
        else:
            if further is not None:
                self._server_methods = further
                if offer.identity:
                    self._keyring.note_accepted(offer.identity)

    def _note_refused(self, offer: _Offer) -> None:
        self._offers.remove(offer)
        self._keys_refused += offer.identity is not None
        if self._password_sent:  # A second wrong try would count towards locking the account.
            self._password_refused = True
            self._offers = [other for other in self._offers if other.identity]

    def _offer_key(self, identity: Identity) -> Sequence[str] | None:
        """The methods that the server still wants, or None when there was nothing to send."""
        if identity.public is None:
            self._unlock(identity)
        if not (public := identity.public or (identity.file and identity.file.public)):
            return None
        if identity.agent_key or identity.is_locked:
            self._await_server()
            if not self._transport.wants_key(self._endpoint.user, public):
                raise paramiko.AuthenticationException
            self._unlock(identity)
        if (key := identity.signing_key()) is None:
            return None
        self._await_server()
        return self._transport.auth_publickey(self._endpoint.user, key)

    def _unlock(self, identity: Identity) -> None:
        if identity.file and identity.is_locked and self._credentials.questions:
            identity.file.unlock(self._attempt, self._credentials.questions)

    def _offer_password(self, method: str) -> Sequence[str] | None:
        if self._password_refused:
            return None
        self._await_server()
        if method == "keyboard-interactive":
            return self._transport.auth_interactive(self._endpoint.user, self._answer)
        if not (password := self._password()):
            return None
        return self._transport.auth_password(self._endpoint.user, password, fallback=False)

    def _answer(self, title: str, instructions: str, prompts: Sequence[tuple[str, bool]]) -> list[Any]:
        context = last_words(f"{title}\n{instructions}")
        return [
            self._password()
            if PASSWORD_PROMPT.match(last_words(prompt)) and not self._password_sent
            else _encoded(self._credentials.answer(self._attempt, f"{context} {last_words(prompt)}"))
            for prompt, _ in prompts
        ]

    def _password(self) -> Any:
        password = _encoded(self._credentials.password(self._attempt))
        self._password_sent = True
        return password

    def _await_server(self) -> None:
        self._attempt.expect(f"{self._endpoint} to answer the login")

    def _failure(self) -> UnreachableError:
        refused = [f"{self._keys_refused} key{'s' * (self._keys_refused != 1)}"] if self._keys_refused else []
        refused += ["the password"] if self._password_refused else []
        banner = last_words(self._banner)
        return self._credentials.failure(
            f"it refused {' and '.join(refused)}" if refused else "there was nothing to offer it",
            f"it takes {last_words(', '.join(self._server_methods)) or 'no method'}",
            *self._notes,
            *(f"{file.path} {file.problem}" for file in self._keyring.files(self._endpoint) if file.problem),
            *(f"{path} does not exist" for path in self._endpoint.options.get("missingidentityfile", ())),
            *([f"it says: {banner}"] if banner else []),
        )


def _encoded(secret: str) -> bytes:
    """paramiko would refuse text that came from bytes which are not UTF-8."""
    return secret.encode(errors="surrogateescape")
