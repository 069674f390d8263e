"""Read and write the manifest of a split directory: the split's settings and its number of negatives per positive."""

import dataclasses
import json
from pathlib import Path

import numpy as np

from fastgraph.errors import InputError
from fastgraph.evaluation.splits.split import Split

MANIFEST_NAME = "split.json"


def _count_edges(split: Split) -> list[int]:
    return [split.train.n_edges, split.positive_pairs.size]


def write_manifest(split: Split, directory: Path) -> None:
    """Record in `directory` the properties of `split` that its tables do not hold."""
    manifest = {
        "settings": {**split.settings, "sampled_negatives": split.negative_kind},
        "negatives_per_positive": split.per_positive,
        "training_and_test_edges": _count_edges(split),
    }
    (directory / MANIFEST_NAME).write_text(json.dumps(manifest, indent=2) + "\n")


def apply_manifest(split: Split, directory: Path, has_own_negatives: bool) -> Split:
    """Return `split`, which was read from the tables in `directory`, with the properties that the manifest records.

    `has_own_negatives` is whether the negatives of `split` also come from `directory`. Without a manifest, or if
    the tables no longer match it, `split` is returned unchanged and counts as provided by the user.
    """
    path = directory / MANIFEST_NAME
    if not path.is_file():
        return split
    try:
        manifest = json.loads(path.read_bytes())
        settings = dict(manifest["settings"])
        row_length = int(manifest["negatives_per_positive"]) * has_own_negatives
        is_current = manifest["training_and_test_edges"] == _count_edges(split)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error!r}); make the split again") from None
    if row_length and not (is_current and _has_aligned_rows(split, row_length)):
        raise InputError(
            f"the hard negatives in {directory} no longer follow the order of its test edges; make the split again, "
            f"or remove {MANIFEST_NAME} to use them as one shared set"
        )
    if not is_current:
        return split
    if not has_own_negatives:
        settings.pop("sampled_negatives", None)
    return dataclasses.replace(split, settings=settings, per_positive=row_length)


def _has_aligned_rows(split: Split, row_length: int) -> bool:
    """Return whether each row of negatives keeps an endpoint of its positive."""
    positives = split.positive_pairs
    negatives = split.negative_pairs
    if negatives.size != row_length * positives.size:
        return False
    keeps_source = negatives.source == np.repeat(positives.source, row_length)
    keeps_target = negatives.target == np.repeat(positives.target, row_length)
    return bool((keeps_source | keeps_target).all())
