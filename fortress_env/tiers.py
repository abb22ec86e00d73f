"""Fixed lists of winnable Fortress deals, by what it takes to win them."""

import functools
import json
from importlib import resources

TIERS = ("easy", "medium", "hard")
FILE_NAME = "tiers.json"


@functools.cache
def tier_deals(name: str) -> tuple[int, ...]:
    return tuple(json.loads(resources.files(__package__).joinpath(FILE_NAME).read_text())[name])
