"""A value in a command is one word in every place. The judges are dash, and bash as EL9's sh."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpuprov.steps import templating

SHELLS = {"dash": ["dash", "-e"], "bash": ["bash", "--posix", "-e"]}
VALUE = "a  /* 'b' \"c\" $(echo d) `echo e` \\ ) } ]\nEND\n#"
# `say` prints each of its arguments in brackets. V is the value.
SAY = "say() { printf '[%s]' \"$@\"; }\n"
PLACES = {
    'printf %s "$( (true); say V )"': "[V]",
    'printf %s "$( ((true) ; say V) )"': "[V]",
    'say "$( (true) )" "V" V': "[][V][V]",
    'printf %s "$(case x in x) say V ;; esac)" "V"': "[V]V",
    'printf %s "$(case x in (y) ;; x | z) case y in y) say V ;; esac esac; say V)" "V"': "[V][V]V",
    'printf %s "$(case x in\ncase) ;; x) { say V; } esac)" "V"': "[V]V",
    'say "$(echo case) V" "$(echo esac; true)" V': "[case V][esac][V]",
    'printf %s "$(f() { say V; }; f)" "V"': "[V]V",
    "printf %s \"$(say V # it's )\n)\" 'V'": "[V]V",
    'printf %s "`say V`" "V"': "[V]V",
    'printf %s "`say \\"a V\\" \'b V\'`"': "[a V][b V]",
    'x=`y=\\`say V\\`; say "$y" V`; printf %s "$x"': "[[V]][V]",
    'say ${u:-V} "${u:-V}" "${u:-"a V"}" ${u:-\'b V\'}': "[V][V][a V][b V]",
    'x=V.z; say "${x#V}" ${x#V} "${x%V}"': "[.z][.z][V.z]",
    "x=V; say \"${x#'V'}\" ${#u} V a#V": "[][0][V][a#V]",
    "case V in V) say same ;; esac; case x in V) say other ;; esac": "[same]",
    'for x in V V; do say "$x"; done': "[V][V]",
    "true;# it's V\n(# it's\nsay V)": "[V]",
    "say $((1 << 2)) $(( (1 + 2) * 3 )) V": "[4][9][V]",
    'cat <<END; say V\nit\'s "V" $(say V)\nEND\nsay V': 'it\'s "V" [V]\n[V][V]',
    "cat <<-'A'; cat <<B\n\tit's $(\n\tA\nV\nB\nsay V": "it's $(\nV\n[V]",
    "say \\$V \"\\$V\" \\\\V '\\V' \\\nV": "[$V][$V][\\V][\\V][V]",
}
BASH_PLACES = {
    "say $'\\'V\\t' V": "['V\t][V]",
    "cat <<<V; say V": "V\n[V]",
    '[[ V == V && ( x != V ) ]] && say V; x=(V V); say "${x[1]}"': "[V][V]",
    'x=aV; say "${x/V/b}"': "[ab]",
}
ARITHMETIC = {
    'echo $(( N + 1 )) "$((2- N))" $(( (N) * $(echo N) ))': ("dash", "bash"),
    "cat <<E\n$((N))\nE": ("dash", "bash"),
    "x=0; (( x += N )) || :; for ((i = N; i < 4; i++)); do echo $x $i; done": ("bash",),
    "x=abcdefg; y=(1 2 3 4); y[N]=5; echo ${x: N:1} ${y[N]} $[N]": ("bash",),
    '[[ N -eq 3 ]] || [[ 0 -gt "N" ]]; echo $?': ("bash",),
}


def rendered(script, **values):
    return templating.template(script, shell=True).render(values)


def run(shell, script):
    done = subprocess.run(SHELLS[shell], input=SAY + script, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), script
    return done.stdout


def with_value(script):
    return rendered(script.replace("V", "{{ v }}"), v=VALUE)


@pytest.mark.parametrize(
    ("shell", "script", "printed"),
    [(shell, *pair) for shell in SHELLS for pair in PLACES.items()]
    + [("bash", *pair) for pair in BASH_PLACES.items()],
)
def test_a_value_is_one_word(shell, script, printed):
    assert run(shell, with_value(script)) == printed.replace("V", VALUE)


WRAPPERS = [
    'printf %%s "$(%s\n)"',
    "( %s\n)",
    "case x in x) %s\n;; esac",
    "if true; then %s\nfi",
    'printf %%s "${u:-"$(%s\n)"}"',
    "(true); %s",
    "{ %s\n} | cat",
]


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from(WRAPPERS), max_size=5), st.sampled_from(list(SHELLS)))
def test_so_it_is_however_deep_it_stands(wrappers, shell):
    script = "say V \"V\" 'V'"
    for wrapper in wrappers:
        script = wrapper % f" {script}" + '; say "V" V'

    assert run(shell, with_value(script)) == f"[{VALUE}]" * (3 + 2 * len(wrappers))


@pytest.mark.parametrize("script", ARITHMETIC)
def test_arithmetic_takes_whole_numbers_and_nothing_else(script):
    template = script.replace("N", "{{ n }}")
    for shell in ARITHMETIC[script]:
        for number in (3, "-2"):
            by_hand = script.replace("N", str(number))
            assert run(shell, rendered(template, n=number)) == run(shell, by_hand)
    for bad in ("a[$(echo run >&2)]", "1 + 1", "x", "", [1, 2]):
        with pytest.raises(ValueError, match="whole number"):
            rendered(template, n=bad)


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("cat <<'END'\nV\nEND", "quoted here-document"),
        ("cat <<V\n", "ends a here-document"),
        ('echo "$V"', "lone"),
        ('echo "a\\V"', "lone"),
        ("echo ${aV}", "name of a shell variable"),
    ],
)
def test_a_place_that_takes_no_variable_is_refused(script, said):
    with pytest.raises(ValueError, match=said):
        with_value(script)
