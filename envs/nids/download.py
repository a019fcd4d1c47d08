"""The public data sets, downloaded once into a cache."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...common.errors import InputError, RunError, suggest


@dataclass(frozen=True)
class DataSet:
    """
    Attributes:
        url: The folder that holds the files, with its final slash.
        files: Each file's size in bytes and SHA-256, by name.
        credit: Whom users of the data must cite.
    """

    url: str
    files: Mapping[str, tuple[int, str]]
    credit: str


# These are not from the makers: they are the ones on which several unrelated projects' manifests agree.
_CIC_DAYS = {
    "Wednesday-14-02": (358_223_333, "acff8bc61376ee031d80878ee6099e0b1a87a1bd711d8068298421418c9f8147"),
    "Thursday-15-02": (375_945_899, "fa2947a8256d81ee9103ae16139d62d0e17aa23e696ee80d9e76fb51c01c9c4b"),
    "Friday-16-02": (333_723_605, "1a4919faa0c49c7af97230b0c2d076eba23ee6dd81103a3801d51ac316355d8b"),
    "Thuesday-20-02": (4_054_925_350, "7287a4d7740a1dddbf330ceb2beb6a4889d33ba63674558a68b5eb50d16711df"),  # sic
    "Wednesday-21-02": (328_893_673, "a5f4a1c2689e0aa6566c03a58466de9c407c0be0cbd3cc69306544026611be04"),
    "Thursday-22-02": (382_636_202, "da33c927018274f9d49b145baa00e4ce0526c25b3b890b34c489e247b5e24544"),
    "Friday-23-02": (382_840_456, "d0a7f5059d9823b6e9b392b759e306481a3502d190dea7a1b5502ae079ea069b"),
    "Wednesday-28-02": (209_249_758, "f15e2a12304446058a0186c8ad67de2bd15735a9ba5c70c9a1f4c4242ab06771"),
    "Thursday-01-03": (107_842_858, "b0534c5d7d8b41e03df71c6966c995d116a8ed28e61f377c8b14cdf5d28f4edf"),
    "Friday-02-03": (352_368_373, "d96f38e7496aba83475031e6fb8c6fdf1abf6aa1b71325a917798f3c7de93de1"),
}

DATA_SETS = {
    "nsl-kdd": DataSet(
        "https://raw.githubusercontent.com/defcom17/NSL_KDD/27bbbdf5c5cccf9970b8b6037a0f19dc09c5a0a9/",
        {
            "KDDTrain+.txt": (19_109_424, "1b86d2f957b33082081bba410fe129b475efebcc13c9014c3f447c8271aadf95"),
            "KDDTest+.txt": (3_441_513, "fa46b0935342616aa83b7c2578db355b6a7aaabbc492248172c7a1e8b7ab8f84"),
        },
        "NSL-KDD: Canadian Institute for Cybersecurity, https://www.unb.ca/cic/datasets/nsl.html. "
        "Cite Tavallaee, Bagheri, Lu and Ghorbani, CISDA 2009.",
    ),
    "cic-ids2018": DataSet(
        "https://cse-cic-ids2018.s3.ca-central-1.amazonaws.com/Processed%20Traffic%20Data%20for%20ML%20Algorithms/",
        {f"{day}-2018_TrafficForML_CICFlowMeter.csv": facts for day, facts in _CIC_DAYS.items()},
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
        progress: Called with the bytes at hand and the size of the whole data set.

    Returns:
        The data set's files; for NSL-KDD, the training file and then the test file.

    Raises:
        InputError: The name is unknown.
        RunError: A download failed or was not the expected file. Files that were complete are kept.
    """
    import pooch

    key = name.strip().casefold().replace("_", "-")
    if key not in DATA_SETS:
        raise InputError(f"Unknown data set {name!r}. {suggest(name, DATA_SETS)}")
    data_set = DATA_SETS[key]
    folder = Path(cache or os.environ.get("QBLUE_CACHE") or pooch.os_cache("qblue")).expanduser() / key
    store = pooch.create(folder, data_set.url, registry={file: sha256 for file, (_, sha256) in data_set.files.items()})
    report = progress or (lambda done, total: None)
    paths, done, total = [], 0, sum(size for size, _ in data_set.files.values())
    for file, (size, _) in data_set.files.items():
        bar = _Bar(lambda received, done=done, size=size: report(done + min(received, size), total))
        downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=2**20)  # pyright: ignore[reportArgumentType]
        try:
            paths.append(Path(store.fetch(file, downloader=downloader)))  # pyright: ignore[reportArgumentType]
        except OSError as error:
            raise RunError(f"Could not download {store.get_url(file)} to {folder}: {error}") from error
        except ValueError as error:
            raise RunError(f"{store.get_url(file)} does not have the expected checksum, so it was not kept.") from error
        done += size
        report(done, total)
    return paths


class _Bar:
    """What pooch expects of a progress bar."""

    def __init__(self, report: Callable[[int], object]) -> None:
        self._report = report
        self._received = 0

    def update(self, n_bytes: int) -> None:
        self._received += n_bytes
        self._report(self._received)

    def reset(self) -> None:
        """Pooch resets a bar only to fill it."""

    close = reset
