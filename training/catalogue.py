"""Finding trained networks by name, for `hearts_env.load_policy`."""

from hearts_env import Policy, Rules


def find_policy(name: str, rules: Rules, seed: int | None) -> Policy | None:
    return None
