"""Which runs' logs are kept on the controller."""

import pytest

from gpuprov.host import logs


@pytest.fixture(autouse=True)
def three_of_each(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr(logs, "KEPT_RUNS", 3)
    seconds = iter(range(10**6))
    monkeypatch.setattr(
        logs.time, "strftime", lambda form: form.replace("%Y%m%dT%H%M%S", f"1T{next(seconds):06}")
    )


def run(command, changes=False):
    directory = logs.new_run_directory(command)
    if changes:
        logs.HostLog(directory, "gpu01", str).note_change()
    return directory


def test_only_changes_push_out_the_logs_of_changes():
    changes = [run(command, changes=True) for command in ("adopt", "remove", "rollback")]
    others = [run(command) for command in ("status", "plan", "apply", "verify", "lock") * 4]

    assert set(changes[0].parent.iterdir()) == {*changes, *others[-2:], others[-4], *others[7::5]}

    run("apply", changes=True)

    assert [each.exists() for each in changes] == [False, True, True]


def test_a_change_that_has_yet_to_begin_outlasts_any_number_of_reads():
    downloading = run("apply")

    for _ in range(5):
        run("status")

    assert downloading.exists()
