"""A player of the tool set kami-harness."""

import json
from pathlib import Path

from kamigym.envs.player import player_of
from kamigym.errors import ConfigError
from kamigym.games.tools import refusal
from kamigym.text.game import Kamigotchi
from kamigym.text.tool_sets import HARNESS_TOOLS
from tests.support import make

WHOLE = Path(__file__).parents[1] / "whole.toml"


class Harness:
    def __init__(self, env=None, pushes_facts=False, **keywords):
        self.env = env or make(**keywords)
        self.player = player_of(self.env, watches_others=True)
        self.game = Kamigotchi(self.player, tool_set=HARNESS_TOOLS, pushes_facts=pushes_facts)
        self.tools = {tool.name: tool for tool in self.game.tools}

    def answer(self, name, /, **arguments):
        try:
            return self.game.call(name, self.tools[name].checked(arguments))
        except ConfigError as error:
            return refusal(error)

    def __call__(self, name, /, **arguments):
        answer = self.answer(name, **arguments)
        assert answer.ok, answer.text
        return json.loads(answer.text)

    def error(self, name, /, **arguments):
        answer = self.answer(name, **arguments)
        assert not answer.ok, answer.text
        return answer.text

    def sleep(self, seconds):
        self.game.sleep_until(self.game.now() + seconds)

    def held(self, item):
        return max(0, int(self.player.world.inventory[0, self.player.catalog.item_rows[item]]))

    def kami(self, index):
        return self.player.world.kamis[self.player.world.kami_row(index)]
