"""The public data sets, downloaded once into a cache."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, RunError, suggest


@dataclass(frozen=True)
class DataSet:
    """
    Attributes:
        url: The folder that holds the files, with its final slash.
        files: Each file's SHA-256 by name, or None where none is known.
        credit: Whom users of the data must cite.
    """

    url: str
    files: Mapping[str, str | None]
    credit: str


_CIC_DAYS = (
    "Wednesday-14-02", "Thursday-15-02", "Friday-16-02", "Thuesday-20-02", "Wednesday-21-02",  # "Thuesday" is theirs
    "Thursday-22-02", "Friday-23-02", "Wednesday-28-02", "Thursday-01-03", "Friday-02-03",
)  # fmt: skip

DATA_SETS = {
    "nsl-kdd": DataSet(
        "https://raw.githubusercontent.com/defcom17/NSL_KDD/27bbbdf5c5cccf9970b8b6037a0f19dc09c5a0a9/",
        {
            "KDDTrain+.txt": "1b86d2f957b33082081bba410fe129b475efebcc13c9014c3f447c8271aadf95",
            "KDDTest+.txt": "fa46b0935342616aa83b7c2578db355b6a7aaabbc492248172c7a1e8b7ab8f84",
        },
        "NSL-KDD: Canadian Institute for Cybersecurity, https://www.unb.ca/cic/datasets/nsl.html. "
        "Cite Tavallaee, Bagheri, Lu and Ghorbani, CISDA 2009.",
    ),
    "cic-ids2018": DataSet(
        "https://cse-cic-ids2018.s3.ca-central-1.amazonaws.com/Processed%20Traffic%20Data%20for%20ML%20Algorithms/",
        dict.fromkeys(f"{day}-2018_TrafficForML_CICFlowMeter.csv" for day in _CIC_DAYS),
        "CSE-CIC-IDS2018: Communications Security Establishment and Canadian Institute for Cybersecurity, "
        "https://registry.opendata.aws/cse-cic-ids2018. Cite Sharafaldin, Lashkari and Ghorbani, ICISSP 2018.",
    ),
}


def fetch(
    name: str, *, cache: str | os.PathLike[str] | None = None, progress: Callable[[int, int], object] | None = None
) -> list[Path]:
    """Downloads those files of a data set that the cache lacks or holds damaged.

    Args:
        name: `nsl-kdd` or `cic-ids2018`.
        cache: The folder under which data sets are kept. By default `QBLUE_CACHE`, or else the platform's cache folder.
        progress: Called with the bytes received and the size of the file that is being downloaded.

    Returns:
        The data set's files; for NSL-KDD, the training file and then the test file.

    Raises:
        InputError: The name is unknown.
        RunError: A download failed or was not the expected file. Files that were complete are kept.
    """
    import pooch
    import requests

    key = name.strip().casefold().replace("_", "-")
    if key not in DATA_SETS:
        raise InputError(f"Unknown data set {name!r}. {suggest(name, DATA_SETS)}")
    data_set = DATA_SETS[key]
    folder = Path(cache or os.environ.get("QBLUE_CACHE") or pooch.os_cache("qblue")).expanduser() / key
    store = pooch.create(folder, data_set.url, registry=dict(data_set.files))
    downloader = pooch.HTTPDownloader(progressbar=_Bar(progress) if progress else False, chunk_size=2**20, timeout=60)
    paths = []
    for file in data_set.files:
        try:
            paths.append(Path(store.fetch(file, downloader=downloader)))
        except requests.RequestException as error:
            raise RunError(f"Could not download {store.get_url(file)}: {error}") from error
        except ValueError as error:
            raise RunError(f"{store.get_url(file)} does not have the expected checksum, so it was not kept.") from error
    return paths


class _Bar:
    """Passes on what pooch tells a progress bar."""

    def __init__(self, progress: Callable[[int, int], object]) -> None:
        self._progress = progress
        self._done = self.total = 0

    def update(self, n_bytes: int) -> None:
        self._done += n_bytes
        self._progress(min(self._done, self.total), self.total)

    def reset(self) -> None:
        self._done = 0

    close = reset
