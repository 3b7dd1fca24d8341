"""One episode for a client that only calls tools."""

from typing import Any

from kamigym.envs.player import player_of
from kamigym.games.tools import SEARCH, Answer
from kamigym.text.game_tools import HISTORY, STATUS
from kamigym.wrappers.text_view import TextView


class FreePlay:
    """It has no sessions, and the client can wait."""

    instructions = (
        "Play Kamigotchi. get_status shows your state, and "
        "search_reference the rules. Names in quotes are players' data."
    )

    def __init__(self, env: Any, seed: int) -> None:
        self._view, self.close, self._last_words = TextView(env.unwrapped), env.close, ""
        self.tools, self._player = self._view.tools, player_of(env)
        self.statement = self._player.statement
        try:
            self._view.reset(seed=seed)
        except BaseException:
            self.close()
            raise

    def call(self, name: str, arguments: Any) -> Answer:
        if self._last_words and name not in (STATUS.name, HISTORY.name, SEARCH.name):
            return Answer(self._last_words, ok=False)
        _, _, is_dead, is_over, info = self._view.step({"name": name, "arguments": arguments})
        if is_over or (is_dead and self._player.can_rewind):  # a live wallet can be topped up
            self._last_words = (
                f"The episode is over: {'you cannot fund a session' if is_dead else 'its time is up'}."
            )
        return Answer(f"{info['answer']}\n{self._last_words}".strip(), info["ok"])
