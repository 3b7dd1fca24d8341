"""The constants that the game's admin can patch, by the names that a scenario has for them."""

from kamigym.world.rules.config import Config

_CONFIG_SLOTS = {
    "fertility": ("KAMI_HARV_FERTILITY", 2),
    "strain": ("KAMI_HARV_STRAIN", 2),
    "rest_rate": ("KAMI_REST_METABOLISM", 2),
    "kill_threshold": ("KAMI_LIQ_ANIMOSITY", 2),
    "cooldown": ("KAMI_STANDARD_COOLDOWN", 7),
}
PATCHABLE = tuple(_CONFIG_SLOTS)


def patched_config(published: Config, multiples: dict[str, float]) -> Config:
    config = dict(published)
    for name, (key, slot) in _CONFIG_SLOTS.items():
        slots = config[key]
        config[key] = *slots[:slot], round(slots[slot] * multiples.get(name, 1)), *slots[slot + 1 :]
    return config
