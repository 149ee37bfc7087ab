"""Keys, agents, certificates and passwords."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.transport.site import PASSWORD, Person, failure, keygen, new_key

pytestmark = pytest.mark.hosts


@pytest.mark.parametrize(("kind", "form"), [("ed25519", "RFC4716"), ("rsa", "PEM"), ("ecdsa", "PKCS8")])
def test_an_encrypted_key_is_unlocked_once(site, kind, form):
    key = site.ssh / "my key"
    site.authorize(new_key(key, kind, "open sesame", "-m", form))
    key.with_suffix(".pub").unlink()
    host = site.host(key_file="~/.ssh/my key")
    assert f"{key} needs a passphrase" in failure("auth-failed", site.open, host).message
    person = Person("wrong", "open sesame")
    with ThreadPoolExecutor() as pool:
        list(pool.map(site.connector(prompter=person).open, [host] * 3))
    assert len(person.asked) == 2


def test_no_passphrase_is_asked_for_a_key_that_the_server_does_not_want(site):
    new_key(site.ssh / "id_ecdsa", "ecdsa", "unused")
    site.authorize()
    assert "refused 2 keys" in failure("auth-failed", site.open, prompter=Person()).message


def test_bad_key_files_are_named(site):
    site.authorize()
    (site.ssh / "notes").write_text("not a key")
    for name, fault in {
        "typo": "does not exist",
        "notes": "is not an",
        "id_ed25519.pub": "is a public key",
    }.items():
        error = failure("auth-failed", site.open, site.host(key_file=str(site.ssh / name)))
        assert f"{site.ssh / name} {fault}" in error.message


def test_more_agent_keys_than_the_server_allows_tries(site, add_to_agent):
    keys = [site.ssh / f"key{number}" for number in range(8)]
    site.authorize([new_key(key) for key in keys][-1])
    add_to_agent(*keys)
    keys[-1].unlink()
    server = site.sshd("MaxAuthTries 3")
    connector = site.connector()
    connector.open(site.host(server))
    assert site.log(server).count("Connection from") == 3
    connector.open(site.host(server))
    assert site.log(server).count("Connection from") == 4
    site.authorize()
    assert "refused 9 keys" in failure("auth-failed", site.open, site.host(server)).message


def test_identities_only_and_identity_agent(site, add_to_agent, monkeypatch):
    key = site.ssh / "held"
    site.authorize(new_key(key, "rsa"))
    add_to_agent(key)
    key.unlink()
    failure("auth-failed", site.open, site.host(None, "IdentitiesOnly=yes"))
    assert site.reaches(site.host(None, "IdentitiesOnly=yes", key_file=f"{key}.pub"))
    failure("auth-failed", site.open, site.host(None, "IdentityAgent=none"))
    assert site.reaches(site.host(None, "IdentityAgent=${SSH_AUTH_SOCK}"))
    monkeypatch.setenv("SSH_AUTH_SOCK", str(site.ssh / "gone"))
    failure("auth-failed", site.open)


@pytest.mark.parametrize("kind", ["ed25519", "rsa"])
def test_user_certificates(site, add_to_agent, kind):
    key, certificate = site.ssh / "key", site.ssh / "key-cert.pub"
    new_key(key, kind)
    site.authorize(f"cert-authority {new_key(site.ssh / 'ca')}")
    keygen("-s", site.ssh / "ca", "-I", "me", "-n", site.user, f"{key}.pub")
    assert site.reaches(site.host(key_file=str(key)))
    add_to_agent(key)
    moved = certificate.rename(site.ssh / "elsewhere")
    assert site.reaches(site.host(None, f"CertificateFile={moved}", "IdentityAgent=none", key_file=str(key)))
    assert site.reaches()


@pytest.mark.parametrize("method", ["PasswordAuthentication", "ChallengeResponseAuthentication"])
def test_passwords(site, method):
    server = site.sshd(f"{method} yes")
    site.authorize()
    assert site.reaches(site.host(server, password=PASSWORD), password="the host's own wins")
    assert "-k" in failure("auth-failed", site.open, site.host(server)).remedy
    connector = site.connector(prompter=Person(PASSWORD))
    assert all(connector.open(site.host(server)) for _ in range(2))


def test_a_wrong_password_is_tried_once(site):
    server = site.sshd("PasswordAuthentication yes", "ChallengeResponseAuthentication yes")
    error = failure("auth-failed", site.open, site.host(server, "PubkeyAuthentication=no"), password="wrong")
    assert "refused the password" in error.message
    assert site.log(server).count("Failed ") == 1


def test_a_server_that_wants_a_key_and_a_password(site):
    server = site.sshd("PasswordAuthentication yes", "AuthenticationMethods publickey,password")
    assert site.reaches(site.host(server), password=PASSWORD)
    assert "takes password" in failure("auth-failed", site.open, site.host(server)).message


def test_other_questions_from_the_server_need_a_terminal(site):
    host = site.host(site.sshd("ChallengeResponseAuthentication yes"))
    site.sh(f"chage -d 0 {site.user}")
    assert "Password change required" in failure("auth-failed", site.open, host).message
    site.authorize()
    assert "needs a terminal" in failure("auth-failed", site.open, host, password=PASSWORD).message
    person = Person(PASSWORD, "another long secret", "another long secret")
    assert site.reaches(host, password=PASSWORD, prompter=person)
    assert person.asked[1].endswith("New password")


def test_an_agent_signs_only_with_a_key_that_the_server_wants(site, add_to_agent):
    """With `ssh-add -c` and nobody to confirm, the agent refuses every signature."""
    unwanted, refused, good = (site.ssh / name for name in ("unwanted", "refused", "good"))
    new_key(unwanted)
    site.authorize(new_key(refused), new_key(good))
    add_to_agent("-c", unwanted, refused)
    message = failure("auth-failed", site.open).message
    assert f"would not sign with {keygen('-lf', refused).split()[1]}" in message
    assert message.count("would not sign") == 1
    add_to_agent(good)
    assert site.reaches()


def test_the_login_service_is_requested_once(site):
    """OpenSSH allows a second request, but servers built on Go's library hang up at it."""
    server = site.sshd("LogLevel DEBUG3", "PasswordAuthentication yes")
    site.authorize()
    assert site.reaches(site.host(server), password=PASSWORD)
    assert site.log(server).count("receive packet: type 5 ") == 1
