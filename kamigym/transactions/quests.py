"""Quests and community goals."""

from kamigym.transactions.arguments import Amount, Goal, OwnQuest, Quest
from kamigym.transactions.base import Gas, Spec, Transaction, Verb


class AcceptQuest(Transaction):
    """Open a quest whose requirements are met. Most objectives count from now."""

    quest: Quest
    spec = Spec(Verb.ACCEPT_QUEST, "system.quest.accept", Gas(837_098, 1_500_000), topic="quests")


class CompleteQuest(Transaction):
    """Take the rewards of an open quest whose objectives are met."""

    quest: OwnQuest
    spec = Spec(Verb.COMPLETE_QUEST, "system.quest.complete", Gas(943_620, 2_000_000), topic="quests")


class DropQuest(Transaction):
    """Give up an open quest and its progress. It can be accepted again."""

    quest: OwnQuest
    spec = Spec(Verb.DROP_QUEST, "system.quest.drop", Gas(613_887, 1_000_000), topic="quests")


class Contribute(Transaction):
    """Give a community goal the item that it asks for, or as much as it still lacks."""

    goal: Goal
    amount: Amount
    spec = Spec(
        Verb.CONTRIBUTE,
        "system.goal.contribute",
        Gas(900_000, 1_500_000, measured=False),
        gives_away=True,
        priced=True,
    )


class ClaimGoal(Transaction):
    """Take the rewards for a contribution to a finished goal."""

    goal: Goal
    spec = Spec(Verb.CLAIM_GOAL, "system.goal.claim", Gas(2_000_000, 3_500_000, measured=False))
