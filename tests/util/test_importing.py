import json

import pytest

from hearts_env import HeartsError
from hearts_env.util.importing import import_object


@pytest.mark.parametrize(
    "name", ["json.decoder:JSONDecoder", "json.decoder.JSONDecoder", "json:decoder.JSONDecoder"]
)
def test_an_object_is_found_after_a_colon_or_a_dot(name):
    assert import_object(name) is json.JSONDecoder


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("json", "package.module:name"),
        (".json:loads", "package.module:name"),
        ("no_such_module:thing", "Cannot import 'no_such_module'"),
        ("json:laods", "json has no 'laods'. Did you mean 'loads'"),
    ],
)
def test_a_bad_name_is_explained(name, message):
    with pytest.raises(HeartsError, match=message):
        import_object(name)
