"""A length of time in words."""


def duration(seconds: int) -> str:
    minutes = max(seconds, 0) // 60
    if minutes < 2:
        return f"{max(seconds, 0)} s"
    return (
        f"{minutes // 1440} d " * (minutes >= 1440)
        + f"{minutes // 60 % 24} h " * (minutes >= 60)
        + f"{minutes % 60} min"
    )
