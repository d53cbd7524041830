import json

import yaml
from hypothesis import given
from hypothesis import strategies as st

from tfgen.documents import Source, parse, to_yaml, write_atomically

LOOKALIKES = [
    *[
        "1e-3",
        "1e3",
        "0.1",
        "1.10",
        "y",
        "n",
        "no",
        "On",
        "09",
        "010",
        "0o17",
        "0x1F",
        "1_000",
        "1:30",
        "2024-01-02",
        "~",
        "null",
        ".inf",
        "=",
        "<<",
    ],
    *["", " a", "a: b # c", "a\n", "a\n\n", "\n", " a\nb", "a\tb\n", "- a", "*a", "é😀", "\u2028"],
]
texts = st.sampled_from(LOOKALIKES) | st.text()
values = st.recursive(
    texts | st.integers() | st.booleans() | st.none() | st.sampled_from([0.1, 1e-7]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
)


@given(values)
def test_what_is_written_reads_back_the_same(value):
    text = to_yaml([{"a": value}] * 2)
    assert [document.data for document in parse(Source("out", text))] == [{"a": value}] * 2
    assert list(yaml.safe_load_all(text)) == [{"a": value}] * 2


def test_kubectl_reads_text_as_text(cluster):
    data = {f"k{number}": text for number, text in enumerate(LOOKALIKES)}
    config = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": data}
    assert json.loads(cluster.admit_text(to_yaml([config])).stdout)["data"] == data


def test_a_repeated_value_gets_no_anchor():
    repeated = {"x": 1}
    assert to_yaml([{"a": repeated, "b": repeated}]) == "a:\n  x: 1\nb:\n  x: 1\n"


def test_replacing_a_file_keeps_its_mode_and_leaves_no_draft(tmp_path):
    path = tmp_path / "a.yaml"
    path.write_text("old")
    path.chmod(0o640)
    write_atomically(path, b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o640)
    assert list(tmp_path.iterdir()) == [path]
