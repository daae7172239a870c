import pytest

from core import CheckpointError
from matcher.roster import read_roster


@pytest.mark.parametrize(
    "text",
    [
        'name,photo\n"Müller, O",a/1.jpg\n',
        "\ufeffName;PHOTO\r\nMüller, O;a\\1.jpg\r\n",
        "Watchlist, March\n\n photo \t name\n\t\na/1.jpg\t Müller, O \n\n",
        'sep=;\nnote;name;photo;\n"x;y";Müller, O;a/1.jpg;\n;;;\n',
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(text, tmp_path):
    (tmp_path / "list.csv").write_bytes(text.encode())
    assert [(each.name, each.photos) for each in read_roster(tmp_path / "list.csv")] == [
        ("Müller, O", (tmp_path / "a/1.jpg",))
    ]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"who,file\nA,a.jpg", "'name' and 'photo'"),
        (b"name,photo\nM\xfcller,a.jpg", "CSV UTF-8"),
        (b"name,photo\nSmith, A,a.jpg", "line 2"),
        (b"name,photo,Name\nA,a.jpg,B", "more than one column"),
        (b"name,photo\n", "no people"),
    ],
)
def test_a_csv_that_could_be_misread_is_refused(data, words, tmp_path):
    (tmp_path / "list.csv").write_bytes(data)
    with pytest.raises(CheckpointError, match=words):
        read_roster(tmp_path / "list.csv")
