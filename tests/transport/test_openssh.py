"""When the system's `ssh` makes the connection, and that the same rules hold there."""

import base64
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from paramiko import Message

from gpuprov.transport.shell import Completed
from tests.transport.kerberos import Realm
from tests.transport.site import PASSWORD, Person, Server, eventually, failure, free_port, keygen, new_key

pytestmark = pytest.mark.hosts

# paramiko reaches only the agent at $SSH_AUTH_SOCK.
OPENSSH = "IdentityAgent=/no/such/agent"
TWO_FACTORS = ("ChallengeResponseAuthentication yes", "AuthenticationMethods publickey,keyboard-interactive")


def jump(site, server):
    return f"ProxyJump={site.user}@127.0.0.1:{server.port}"


def ssh_processes(server):
    commands = subprocess.check_output(["ps", "-ewwo", "args"], text=True).splitlines()
    return [line for line in commands if f" -p {server.port} " in line and " -N " in line]


def open_many(connector, host):
    with ThreadPoolExecutor() as pool:
        shells = list(pool.map(connector.open, [host] * 3))
    assert [shell.run("id -u").output for shell in shells] == ["0\n"] * 3


@pytest.fixture
def control(sockets):
    """A ControlPath. Masters that a test leaves there are ended."""
    yield f"ControlPath={sockets}/%p"
    for path in sockets.iterdir():
        subprocess.run(["ssh", "-F/dev/null", "-S", path, "-O", "exit", "master"], capture_output=True)


@pytest.fixture
def realm(site, tmp_path, monkeypatch):
    (tmp_path / "realm").mkdir()
    with Realm(tmp_path / "realm").running() as realm:
        site.write("/etc/krb5.conf", realm.config)
        site.machine.write("/etc/krb5.keytab", realm.keytab("host/127.0.0.1").read_bytes(), mode=0o600)
        for name, value in {**realm.variables, "PATH": f"{realm.bin}:{os.environ['PATH']}"}.items():
            monkeypatch.setenv(name, value)
        yield realm


def test_kerberos_needs_a_ticket_and_a_server_that_offers_it(site, realm):
    options = ("GSSAPIStrictAcceptorCheck no", "PasswordAuthentication yes")
    server, plain = (
        site.sshd("GSSAPIAuthentication yes", *options, debug=True),
        site.sshd(*options, debug=True),
    )
    site.config("GSSAPIAuthentication yes")
    site.authorize()
    assert site.reaches(site.host(server), password=PASSWORD)
    assert site.clients(server) == ["paramiko"]

    realm.run("kinit", "-k", "-t", realm.keytab(site.user), site.user)

    assert site.reaches(site.host(server), prompter=Person())
    assert f"Accepted gssapi-with-mic for {site.user}" in site.log(server)
    assert site.reaches(site.host(server, jump(site, site.sshd("GSSAPIAuthentication yes", *options))))
    assert site.reaches(site.host(plain), password=PASSWORD)
    assert site.clients(plain) == ["paramiko"]
    failure("auth-failed", site.open, site.host(server, "GSSAPIAuthentication=no"))


def test_a_master_of_the_users_is_shared_and_left_running(site, control):
    server = site.sshd(debug=True)
    ssh = [
        "ssh",
        "-F/dev/null",
        f"-oUserKnownHostsFile={site.known_hosts}",
        f"-o{control}",
        f"-p{server.port}",
    ]
    login = ["-i", site.ssh / "id_ed25519", f"{site.user}@127.0.0.1"]
    subprocess.run([*ssh, "-fMN", *login], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    site.authorize()
    connector = site.connector()

    open_many(connector, site.host(server, control))
    connector.close()

    assert site.clients(server) == ["OpenSSH"]
    subprocess.run([*ssh, "-O", "check", *login], check=True)
    eventually(lambda: site.sh("pgrep -fc '^/bin/sh -s' || true") == "0\n")


def test_a_second_factor_is_given_once_where_the_master_is_kept(site, control):
    server = site.sshd(*TWO_FACTORS)
    host = site.host(server, control, "ControlMaster=auto", "ControlPersist=60")
    failure("auth-failed", site.open, host)
    first = site.connector(prompter=Person(PASSWORD))
    assert first.open(host).run("id -u").output == "0\n"
    first.close()

    assert site.reaches(host)
    assert site.log(server).count("Accepted keyboard-interactive") == 1


def test_logins_at_one_moment_make_one_master(site, control):
    """As for a login node that is both in the inventory and the others' bastion."""
    server = site.sshd(*TWO_FACTORS)
    host = site.host(server, control, "ControlMaster=auto", "ControlPersist=60")
    open_many(site.connector(password=PASSWORD), host)
    assert site.log(server).count("Connection from") == 1


def test_two_servers_never_share_a_master(site, control):
    def kept(path, server, *options):
        return site.host(server, path, "ControlMaster=auto", "ControlPersist=60", *options)

    connector, other = site.connector(), site.sshd()
    no_port = control.replace("%p", "%h")
    open_many(connector, kept(no_port, None))
    assert "ControlPath" in failure("ssh-config", connector.open, kept(no_port, other)).message
    # Behind a bastion, the same address may be another machine's.
    failure("ssh-config", connector.open, kept(no_port, None, jump(site, other)))
    assert connector.open(kept(control, other)).run("true").status == 0


def test_fabric_connects_where_there_is_nothing_to_share(site, control):
    server = site.sshd(debug=True)
    # Ansible's default arguments name no path, and without ControlPersist a master ends with its command.
    for options in (["ControlMaster=auto", "ControlPersist=60s"], ["ControlMaster=auto", control]):
        assert site.reaches(site.host(server, *options))
    assert site.clients(server) == ["paramiko", "paramiko"]


def test_a_certificate_that_an_agent_holds_without_its_key(site, add_to_agent):
    server, key = site.sshd(debug=True), site.ssh / "key"
    new_key(key, "rsa")
    site.authorize(f"cert-authority {new_key(site.ssh / 'ca')}")
    keygen("-s", site.ssh / "ca", "-I", "me", "-n", site.user, f"{key}.pub")
    add_to_agent(key)
    add_to_agent("-d", "-k", key)

    assert site.reaches(site.host(server))
    assert site.clients(server) == ["paramiko", "OpenSSH"]


def test_another_agent_with_more_keys_than_the_server_allows_tries(site, add_to_agent, monkeypatch):
    keys = [site.ssh / f"key{number}" for number in range(8)]
    site.authorize([new_key(key) for key in keys][-1])
    add_to_agent(*keys)
    host = site.host(site.sshd("MaxAuthTries 3"), f"IdentityAgent={os.environ['SSH_AUTH_SOCK']}")
    monkeypatch.delenv("SSH_AUTH_SOCK")
    assert site.reaches(host)
    site.authorize()
    failure("auth-failed", site.open, host)


def test_a_fido_key_is_offered_by_ssh(site):
    """There is no token here, so the login ends where the server has asked for a signature."""
    kind, server, file = "sk-ssh-ed25519@openssh.com", site.sshd(debug=True), site.ssh / "id_ed25519_sk"
    public, private, whole = Message(), Message(), Message()
    public.add(kind, bytes(range(32)), "ssh:")
    private.add_bytes(bytes(8) + public.asbytes() + b"\1")
    private.add("handle", "", "")
    private.add_bytes(bytes(range(1, -len(private.asbytes()) % 8 + 1)))
    whole.add_bytes(b"openssh-key-v1\0")
    whole.add("none", "none", "", 1, public.asbytes(), private.asbytes())
    body = base64.encodebytes(whole.asbytes()).decode()
    file.touch(0o600)
    file.write_text(f"-----BEGIN OPENSSH PRIVATE KEY-----\n{body}-----END OPENSSH PRIVATE KEY-----\n")
    site.authorize(keygen("-y", "-f", file))

    failure("auth-failed", site.open, site.host(server, "SecurityKeyProvider=/no/token", key_file=str(file)))

    assert site.clients(server) == ["paramiko", "OpenSSH"]
    assert "Accepted key ED25519-SK" in site.log(server)


def test_a_command_that_lists_known_hosts(site):
    server = site.sshd(known=False)
    assert site.reaches(site.host(server, f"KnownHostsCommand=/bin/echo {server.name} {server.key}"))


def test_an_algorithm_that_only_openssh_has(site):
    server = site.sshd("Ciphers chacha20-poly1305@openssh.com", debug=True)
    assert site.reaches(site.host(server))
    assert site.clients(server) == ["paramiko", "OpenSSH"]


def test_host_keys(site):
    server = site.sshd(known=False)
    host, careless = site.host(server, OPENSSH), site.host(server, OPENSSH, "StrictHostKeyChecking=no")
    assert "SHA256:" in failure("host-key-unknown", site.open, host, password=PASSWORD).message
    failure("host-key-unknown", site.open, host, prompter=Person(False))
    assert not site.known_hosts.exists()

    person = Person(True)
    open_many(site.connector(prompter=person), host)
    (question,) = person.asked
    assert question.startswith(f"The host key of gpu01 ({server.name})")
    assert keygen("-lf", site.known_hosts).split()[1] in question
    assert site.reaches(host)

    site.know(f"@revoked * {server.key}")
    assert "revoked" in failure("host-key-changed", site.open, careless).message
    site.known_hosts.write_text(f"{server.name} {new_key(site.ssh / 'old')}\n")
    error = failure("host-key-changed", site.open, careless)
    assert f"{site.known_hosts}:1" in error.message
    subprocess.run(error.remedy.partition("run: ")[2], shell=True, check=True, capture_output=True)
    assert site.reaches(careless)


def test_no_option_spares_a_host_the_check(site):
    server = site.sshd(known=False)
    site.know(f"{server.name} {new_key(site.ssh / 'old', 'ecdsa')}")
    for option in ("NoHostAuthenticationForLocalhost=yes", "StrictHostKeyChecking=no"):
        failure("host-key-changed", site.open, site.host(server, OPENSSH, option))


def test_a_hosts_name_does_not_turn_its_password_into_a_one_time_code(site):
    server = site.sshd("PasswordAuthentication yes", "PubkeyAuthentication no")
    site.know(f"hotpot {server.key}")
    assert site.reaches(site.host(server, OPENSSH, "HostKeyAlias=hotpot"), password=PASSWORD)


def test_a_longer_connect_timeout_counts(site):
    slow = 'Match exec "[ -z $GPUPROV_SSH_PID ] || sleep 4"'
    site.config(slow)
    assert site.reaches(site.host(None, OPENSSH, "ConnectTimeout=30"), timeout=3)


def test_a_jump_that_the_inventory_turns_off_stays_off(site):
    site.config(f"ProxyJump 127.0.0.1:{free_port()}")
    assert site.reaches(site.host(ssh_args=("-J", "none", "-o", OPENSSH)))


@pytest.mark.parametrize("methods", ["Password", "ChallengeResponse", "Password ChallengeResponse"])
def test_passwords(site, methods):
    server = site.sshd(*(f"{method}Authentication yes" for method in methods.split()))
    host = site.host(server, OPENSSH, "PubkeyAuthentication=no")
    assert site.reaches(host, password=PASSWORD)
    open_many(site.connector(prompter=Person(PASSWORD)), host)
    assert "-k" in failure("auth-failed", site.open, host).remedy
    assert "refused the password" in failure("auth-failed", site.open, host, password="wrong").message
    assert site.log(server).count("Failed ") == 1


def test_other_questions_need_a_terminal(site):
    host = site.host(site.sshd("ChallengeResponseAuthentication yes"), OPENSSH, "PubkeyAuthentication=no")
    site.sh(f"chage -d 0 {site.user}")
    assert "needs a terminal" in failure("auth-failed", site.open, host, password=PASSWORD).message
    person = Person(PASSWORD, "another long secret", "another long secret")
    assert site.reaches(host, password=PASSWORD, prompter=person)


def test_a_passphrase_is_asked_for_once(site):
    site.authorize(new_key(site.ssh / "my key", "ed25519", "open sesame"))
    person = Person("wrong", "open sesame")
    open_many(site.connector(prompter=person), site.host(None, OPENSSH, key_file="~/.ssh/my key"))
    assert [question.partition(" for ")[0] for question in person.asked] == [
        "Passphrase",
        "Wrong passphrase. Passphrase",
    ]


def test_an_answer_may_outlast_the_timeout_and_the_servers_patience(site, relay):
    link = relay(site.server.port)

    def dawdle():
        time.sleep(2.1)
        link.cut()
        return True

    assert site.reaches(site.host(link, OPENSSH), prompter=Person(dawdle), timeout=2)


def test_a_bastion_is_shared_and_checked(site):
    outer, inner = site.sshd(), site.sshd(known=False)
    site.config("StrictHostKeyChecking no")
    host = site.host(None, OPENSSH, f"{jump(site, outer)},{site.user}@127.0.0.1:{inner.port}")
    connector = site.connector()
    open_many(connector, host)
    open_many(connector, site.host(None, jump(site, outer)))
    assert [site.log(server).count("Accepted publickey") for server in (outer, inner)] == [1, 1]

    site.known_hosts.write_text(f"{outer.name} {new_key(site.ssh / 'old')}\n")
    assert "bastion" in failure("host-key-changed", site.open, host).message


def test_a_dead_host_behind_a_bastion(site):
    site.config(f"Match host 127.0.0.1 user {site.user}", OPENSSH)
    for user in (site.user, "root"):
        host = site.host(Server(free_port(), "", {}), jump(site, site.server), user=user)
        failure("unreachable", site.open, host)


def test_a_bastion_never_gets_a_hosts_password(site):
    bastion = site.sshd("PasswordAuthentication yes", "PubkeyAuthentication no")
    files = f"-F /dev/null -oUserKnownHostsFile={site.known_hosts}"
    for way in (jump(site, bastion), f"ProxyCommand=env ssh {files} -W %h:%p -p {bastion.port} %r@127.0.0.1"):
        failure("auth-failed", site.open, site.host(None, OPENSSH, way, password=PASSWORD))
    assert "Accepted" not in site.log(bastion)
    assert site.reaches(site.host(None, OPENSSH, jump(site, bastion)), password=PASSWORD)


@pytest.mark.parametrize("defaults", ["!use_pty", "requiretty,use_pty"])
def test_the_root_shell(site, defaults):
    site.sudoers("ALL=(ALL) ALL", defaults)
    shell = site.open(
        site.host(None, OPENSSH, "RequestTTY=force", "RemoteCommand=false"), become_password=PASSWORD
    )
    text = "".join(map(chr, range(1, 0x250))) * 200 + "\n~.\n"
    assert shell.run(f"printf %s {shlex.quote(text)}") == Completed(0, text.encode())
    assert site.log(site.server).count("Accepted publickey") == 1

    shell.define(f"trap 'echo bye >{site.home}/trap' EXIT")
    failure("connection-lost", shell.run, "sleep 600", silence=0.1)
    eventually(lambda: site.sh(f"cat {site.home}/trap || true") == "bye\n")


def test_a_dropped_connection_is_noticed(site, relay):
    link = relay(site.server.port)
    shell = site.open(site.host(link, OPENSSH, f"HostKeyAlias={site.server.name}"))
    link.cut()
    failure("connection-lost", shell.run, "true")


def test_nothing_is_left_behind(site, sockets, monkeypatch):
    def resources():
        return {*os.listdir("/proc/self/fd"), *threading.enumerate(), *sockets.iterdir()}  # noqa: PTH208

    monkeypatch.setattr(tempfile, "tempdir", str(sockets))
    host = site.host(None, OPENSSH, jump(site, site.sshd()))
    before, connector = resources(), site.connector()
    connector.open(host).run("true")
    failure("auth-failed", connector.open, site.host(None, OPENSSH, user="nobody-at-all"))
    assert ssh_processes(site.server)
    connector.close()
    eventually(lambda: resources() <= before and not ssh_processes(site.server))


def test_ssh_ends_when_gpuprov_is_killed(site, sockets):
    program = f"""
from gpuprov.inventory.model import Host, Login
from gpuprov.transport.connect import Connector
shell = Connector().open({site.host(None, OPENSSH)!r})
shell.run("echo running; sleep 600", on_line=lambda line: print(line, flush=True))
"""
    environment = os.environ | {"TMPDIR": str(sockets)}
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, env=environment) as child:
        assert child.stdout.readline() == b"running\n"
        assert ssh_processes(site.server)
        child.send_signal(signal.SIGKILL)
    eventually(lambda: not ssh_processes(site.server))


def test_a_change_and_a_reboot_through_a_kept_master(lab, control):
    host = lab.host("ubuntu20.04", gpus=["v100"])
    arguments = f"-o ControlMaster=auto -o ControlPersist=60 -o {control}"

    result = lab.gpuprov(
        "apply", "-i", lab.inventory(host, ansible_ssh_args=arguments), "--cuda", "11.4", "--reboot"
    )

    assert (result.code, host.boots) == (0, 2), str(result)
    assert "cuda-toolkit-11-4" in host.packages()
    check = ["ssh", "-F/dev/null", f"-o{control}", f"-p{host.port}", "-O", "check", host.address]
    subprocess.run(check, check=True)


def test_a_temporary_directory_that_is_too_deep_for_a_socket(site, tmp_path, monkeypatch):
    (deep := tmp_path / ("scratch" * 10)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(deep))
    assert site.reaches(site.host(None, OPENSSH))
