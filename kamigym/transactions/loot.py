"""Making and finding items."""

from kamigym.transactions.arguments import Amount, Commits, Recipe, ScavengedNode
from kamigym.transactions.base import Gas, Spec, Transaction, Verb


class Craft(Transaction):
    """Turn a recipe's inputs and some stamina into its outputs, `batches` times."""

    recipe: Recipe
    batches: Amount = 1
    spec = Spec(Verb.CRAFT, "system.craft", Gas(1_159_834, 2_200_000), priced=True, topic="loot")


class Scavenge(Transaction):
    """Spend the points that harvests earned on a node on rolls of its drop table, from any room."""

    node: ScavengedNode
    spec = Spec(Verb.SCAVENGE, "system.scavenge.claim", Gas(779_040, 2_000_000), topic="loot")


class RevealDrops(Transaction):
    """Roll what scavenging, a loot box or a reward has committed, within 256 blocks of the commit."""

    commits: Commits
    spec = Spec(
        Verb.REVEAL_DROPS,
        "system.droptable.item.reveal",
        Gas(1_100_000, 1_700_000, 700_000, 1_100_000, measured=False),
        topic="loot",
    )
