"""One audit, from its flags to its result."""

from dataclasses import asdict
from typing import Any

from kamigym.bench.audit.claims import Claims, differences
from kamigym.bench.audit.evidence import gather
from kamigym.bench.audit.rule_changes import rule_changes
from kamigym.bench.audit.tally import Tally
from kamigym.chain.activity import open_range
from kamigym.chain.rpc.target import Target
from kamigym.errors import ConfigError

INFERENCE = (
    "Inference cannot be checked from the chain, and neither can rent: they are bills, not transactions."
)


def audit(target: Target, first: int | None, last: int | None, claims: Claims | None) -> dict[str, Any]:
    if claims:
        account, world = target.account or claims.account, target.world or claims.world
        target = Target(rpc_url=target.rpc_url, network=target.network, world=world, account=account)
        first = claims.first_block if first is None else first
    if not target.account or first is None:
        raise ConfigError(
            "Say what to audit: --account ADDRESS and --from-block N, or the --run of a live experiment."
        )
    with open_range(target, first, last) as span:
        evidence = gather(span, target, claims.future_operator if claims else None)
        if claims and claims.account != evidence.today.owner:
            raise ConfigError(
                f"The account of {claims.source} is {claims.account}, "
                f"not {evidence.today.owner}. Check --account."
            )
        totals = Tally(evidence, span.first, span.last).totals
        found = list(differences(claims, evidence, totals.notes)) if claims else []
        if not evidence.today.is_registered:
            totals.notes.append(
                f"There is no account yet. Only the record names {evidence.today.operator} as operator."
            )
        totals.notes.append(INFERENCE)
        result = {"account": evidence.today.owner, "from_block": span.first, "to_block": span.last} | asdict(
            totals
        )
        return result | {"inference_wei": None, "rule_changes": rule_changes(evidence), "differences": found}
