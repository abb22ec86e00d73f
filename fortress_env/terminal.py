"""Users' text on its way to a terminal."""


def printable(text: object) -> str:
    """Names come from users and their files, and must not steer a terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in str(text))
