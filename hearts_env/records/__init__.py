"""Matches as readable JSON: saving, loading with every move checked, and replay."""

from hearts_env.records.files import iter_records, load_records, save_records
from hearts_env.records.notation import RECORD_VERSION, record_from_dict, record_to_dict
from hearts_env.records.openspiel import (
    from_openspiel,
    openspiel_flags,
    rules_from_openspiel,
    to_openspiel,
)
from hearts_env.records.record import Record, Sitting

__all__ = [
    "RECORD_VERSION",
    "Record",
    "Sitting",
    "from_openspiel",
    "iter_records",
    "load_records",
    "openspiel_flags",
    "record_from_dict",
    "record_to_dict",
    "rules_from_openspiel",
    "save_records",
    "to_openspiel",
]
