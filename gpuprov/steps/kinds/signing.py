"""`signing`: the key pair with which DKMS signs modules, and those modules signed with it."""

from dataclasses import dataclass, replace

from gpuprov.core.settings import parse_boolean
from gpuprov.core.signing import signer_marks
from gpuprov.steps import values
from gpuprov.steps.step import Action, Call, Step, argument, yes_or_no
from gpuprov.steps.values import many


@dataclass(frozen=True, kw_only=True)
class Signing(Action):
    key: str = argument(values.text)
    certificate: str = argument(values.text)
    modules: tuple[str, ...] = argument(many(values.name), ())
    as_shims: bool = argument(parse_boolean, False)

    def calls(self, step: Step) -> list[Call]:
        pair = (self.key, self.certificate, yes_or_no(self.as_shims))
        signed = replace(step, title="Require modules that are signed with it", secret=False)
        return [
            Call(replace(step, secret=True), "signing_pair", pair, is_early=True),
            Call(signed, "signatures", (*signer_marks(self.certificate), *self.modules)),
        ]
