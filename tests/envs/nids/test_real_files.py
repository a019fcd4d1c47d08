"""The public data sets, against the counts that their sources state and against pandas."""

import gzip
import hashlib

import numpy as np
import pandas as pd
import pytest
from polars.testing import assert_frame_equal
from qblue.envs.nids.download import DATA_SETS
from qblue.envs.nids.names import CIC_FEATURES, canonical_name

from .tables import read

ROWS_ATTACKS_FEATURES = {
    "nsl-kdd/KDDTrain+.txt": (125_973, 58_630, 41),
    "nsl-kdd/KDDTest+.txt": (22_544, 12_833, 41),
    "nsl-kdd/KDDTest-21.txt": (11_850, 9_698, 41),
    "nsl-kdd/KDDTest-21.arff": (11_850, 9_698, 41),
    "nsl-kdd/KDDTrain+_20Percent.txt": (25_192, 11_743, 41),
    "nsl-kdd/KDDTrain+_20Percent.arff": (25_192, 11_743, 41),
    "cic-ids2018/ids2018_29features_train.csv": (9_779, 4_888, 29),
    "cic-ids2018/ids2018_29features_test.csv": (2_525, 1_293, 29),
    "cic-ids2018/ids2018_78features_train.csv": (6_254, 1_841, 78),
    "cic-ids2018/ids2018_78features_test.csv": (1_589, 465, 78),
    "cic-ids2018/ids2018_corrected_train.csv": (3_235, 1_628, 83),
    "cic-ids2018/ids2018_corrected_test.csv": (766, 369, 83),
    "forms/nslkdd_reshuffled_kdd_test.csv": (22_544, 11_299, 41),
    "forms/ids2018_snakecase_edge_cases.csv": (180, 140, 78),
    "forms/ids2017_leading_spaces.csv": (1_000, 188, 77),
}


@pytest.fixture
def path_of(shared):
    return lambda name: shared / "nids" / f"{name}.gz"


@pytest.mark.parametrize("name", ROWS_ATTACKS_FEATURES)
def test_counts(path_of, name):
    flows = read(path_of(name))
    assert (flows.height, flows["is_attack"].sum(), flows.width - 2) == ROWS_ATTACKS_FEATURES[name]


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        ("nsl-kdd/KDDTest+.txt", "nsl-kdd/KDDTest+.arff"),
        ("nsl-kdd/KDDTest+.txt", "forms/nslkdd_test_42col_noheader.csv"),
        ("nsl-kdd/KDDTrain+.txt", "forms/nslkdd_train_header_binary.csv"),
        ("forms/ids2018_snakecase_edge_cases.csv", "forms/ids2018_80col_repeated_header_CONSTRUCTED.csv"),
    ],
)
def test_two_forms_of_the_same_rows_agree(path_of, name, twin):
    assert_frame_equal(read(path_of(name)).drop("label"), read(path_of(twin)).drop("label"), check_exact=True)


@pytest.mark.parametrize(
    "name",
    [
        "forms/cicflowmeter_java_84col.csv",
        "forms/cicflowmeter_python_snakecase.csv",
        "forms/ids2017_leading_spaces.csv",
        "forms/ids2018_snakecase_edge_cases.csv",
        "cic-ids2018/ids2018_corrected_test.csv",
    ],
)
def test_every_spelling_serves_a_2018_model_with_the_values_pandas_reads(path_of, name):
    columns = {canonical_name(column): "number" for column in CIC_FEATURES if column != "Protocol"}
    flows = read(path_of(name), columns=columns, labelled=False)
    theirs = pd.read_csv(path_of(name))
    theirs = theirs.drop(columns=" Fwd Header Length.1", errors="ignore").rename(columns=canonical_name)
    np.testing.assert_allclose(flows.to_numpy(), theirs[list(columns)].to_numpy(float), rtol=1e-12)


def test_cic_ids2017_names_map_onto_the_2018_columns_in_the_same_places(path_of):
    expected = [canonical_name(column) for column in CIC_FEATURES if column != "Protocol"]
    assert read(path_of("forms/ids2017_leading_spaces.csv"), labelled=False).columns == expected


def test_nsl_kdd_checksums(path_of):
    for name, facts in DATA_SETS["nsl-kdd"].files.items():
        content = gzip.decompress(path_of(f"nsl-kdd/{name}").read_bytes())
        assert (len(content), hashlib.sha256(content).hexdigest()) == facts
