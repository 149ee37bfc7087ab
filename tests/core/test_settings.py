import pytest

from gpuprov.core.errors import InputError
from gpuprov.core.settings import SETTINGS, Settings, parse_setting


@pytest.mark.parametrize(
    ("name", "written", "value"),
    [
        ("rocm", "3.10", "3.10"),
        ("rocm", " V6.1 ", "6.1"),
        ("rocm", "Auto", "auto"),
        ("cuda", "11-8", "11.8"),
        ("cuda", "12.x", "12"),
        ("cudnn", None, "auto"),
        ("nvidia_driver", 470, "470"),
        ("framework", ["Torch = 2.4", "tensorflow==2.2.*,torch==2.4"], ("torch==2.4", "tensorflow==2.2")),
        ("users", "ann, bo,", ("ann", "bo")),
        ("trusted_keys", "0x" + "ab12 " * 10, ("AB12" * 10,)),
        (
            "amd_mirror",
            "http://ann:p%40ss@mirror.example:8080/amd/",
            "http://ann:p%40ss@mirror.example:8080/amd",
        ),
        ("venv", "/opt/ml/", "/opt/ml"),
        ("reboot", "Yes", True),
        ("reboot", False, False),
    ],
)
def test_spellings(name, written, value):
    assert getattr(Settings().overlaid({name: parse_setting(name, written)}), name) == value


@pytest.mark.parametrize(
    ("name", "written", "words"),
    [
        ("rcom", "6.1", "Did you mean rocm"),
        ("rocm", 3.1, "trailing zero"),
        ("rocm", "6 1", "not a version"),
        ("rocm", ",", "expected a version"),
        ("cuda", "12.2,auto", "auto cannot be in a list"),
        ("cuda", [12.2, 11.8], "trailing zero"),
        ("cuda", ",".join(f"11.{n}" for n in range(13)), "limit of 12"),
        ("modulefiles", "/opt/my modules", "absolute path of plain names"),
        ("rocm", "6.1; reboot", "not a version"),
        ("rocm", True, "not yes or no"),
        ("amd_driver", "dmks", "Did you mean dkms"),
        ("users", "-ann", "not an account"),
        ("venv", "ml", "absolute path"),
        ("venv", "/a\nb", "control character"),
        ("trusted_keys", "1A693C5C", "40 hexadecimal"),
        ("reboot", "maybe", "not yes or no"),
    ],
)
def test_refusals(name, written, words):
    with pytest.raises(InputError, match=f"^lab.yml:3: .*{words}"):
        parse_setting(name, written, "lab.yml:3")


@pytest.mark.parametrize(
    "url", ["ann:hunter2@p.example", "http://ann:hunter2/x@p.example", "http://a:hunter2@p/$(id)"]
)
def test_a_bad_url_is_not_quoted_back(url):
    with pytest.raises(InputError) as caught:
        parse_setting("proxy", url)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("name", SETTINGS)
@pytest.mark.parametrize("value", [{"a": 1}, [["a"]]], ids=["map", "nested list"])
def test_no_setting_takes_a_structure(name, value):
    with pytest.raises(InputError, match=name):
        parse_setting(name, value)
