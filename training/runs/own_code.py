"""Taking a script's or a notebook's own code to the workers, which cannot import it themselves."""

import pickle
import re
import sys
from typing import NamedTuple

from gymnasium.vector.utils import CloudpickleWrapper

from hearts_env import HeartsError
from hearts_env.util.importing import import_object

from ..config import Config


def defined_in_main(config: Config) -> list[str]:
    """The names of the running script or notebook that the config uses."""
    names = [*config.code_names, *(name for each in config.policy_names.values() for name in each)]
    return [found[1] for name in names if (found := re.match(r"__main__[:.](\w+)", name.strip()))]


class OwnCode(NamedTuple):
    """It goes from the leader to the workers that it starts, and never into a file."""

    search_path: list[str]
    definitions: bytes

    @classmethod
    def of(cls, config: Config) -> "OwnCode":
        found = {name: import_object(f"__main__:{name}") for name in defined_in_main(config)}
        try:
            return cls(list(sys.path), pickle.dumps(CloudpickleWrapper(lambda: found)))
        except (TypeError, pickle.PicklingError) as error:
            raise HeartsError(
                f"{', '.join(found)} cannot be sent to the other workers: {error}. Define it in a "
                "module that they can import, or set workers = 1."
            ) from None

    def install(self) -> None:
        sys.path.extend(folder for folder in self.search_path if folder not in sys.path)
        vars(sys.modules["__main__"]).update(pickle.loads(self.definitions)())
