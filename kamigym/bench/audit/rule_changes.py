"""The writes in a range that changed the game's rules, and the upgrades of its contracts."""

from typing import Any

from kamigym.bench.audit.evidence import Evidence
from kamigym.chain.rpc import abi
from kamigym.chain.rpc.client import address_of
from kamigym.ecs import ids
from kamigym.ecs.values import codec, config_slots
from kamigym.world.cells.ruleset import CONFIG_KEYS, describe_ruleset
from kamigym.world.rules.ruleset import bundled_rulesets


def _shown(label: str, component: str, content: bytes | None) -> Any:
    if not content:
        return None
    value = codec(component).decode(content)
    if label in CONFIG_KEYS and value >= 2**32:
        return list(config_slots(value))
    return str(value) if isinstance(value, int) and value >= 2**53 else value


def rule_changes(evidence: Evidence) -> list[dict[str, Any]]:
    """A rule is a cell of a ruleset that is known: a bundled one, or the chain's at either end."""
    mirrors = [mirror for mirror in (evidence.today, *evidence.states.values()) if mirror]
    rulesets = {
        ruleset.full_fingerprint: ruleset
        for ruleset in (*bundled_rulesets(), *(m.catalog.ruleset for m in mirrors))
    }
    labels = {
        (component, entity): label
        for ruleset in rulesets.values()
        for label, entity, values in describe_ruleset(ruleset)
        for component in values
    }
    components = {abi.component_id(component): component for component, _ in labels}
    contracts = components | {ids.hashed(name): name for name in evidence.today.registry.systems}
    found = []
    for sent, receipt, _ in evidence.records:
        is_play = sent.to in evidence.activity.systems
        for changes in abi.decode_logs(receipt["logs"], evidence.span.world, {} if is_play else components):
            entries = [
                (labels[component, entity], component, _shown(labels[component, entity], component, content))
                for component, entity, content in changes.writes
                if (component, entity) in labels
            ]
            upgrades = (changes.systems | changes.components).items()
            entries += [
                (contracts.get(key, f"contract {key:#x}"), "address", address_of(to)) for key, to in upgrades
            ]
            found += [
                {"block": sent.block, "tx_hash": sent.hash, "what": what, "field": field, "value": value}
                for what, field, value in entries
            ]
    return found
