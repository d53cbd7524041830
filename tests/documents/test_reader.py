import json

import pytest

from tfgen.documents import Plain, Source, parse, read, to_yaml
from tfgen.findings import InputError

CLEAN = "kind: A\nspec:\n  name: café\n  items:\n  - one\n  - two: 2\n"


def documents(text):
    return parse(Source("in.yaml", text))


def refusal(text):
    with pytest.raises(InputError) as caught:
        documents(text)
    [finding] = caught.value.findings
    return finding


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        (CLEAN + "---\n---\n# nothing\n").encode(),
    ],
    ids=["crlf", "bom", "utf-16", "empty-documents"],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, content):
    (tmp_path / "in.yaml").write_bytes(content)
    [document] = read(tmp_path / "in.yaml")
    assert document.data == {"kind": "A", "spec": {"name": "café", "items": ["one", {"two": 2}]}}
    place = document.locate(("spec", "items", 1, "two"))
    assert (place.line, place.column, place.source_line) == (6, 10, "  - two: 2")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("y", True),
        ("No", False),
        ("1e-3", 0.001),
        ("010", 8),
        ("09", 9),
        ("0o17", 15),
        ("+10", 10),
        ("1_000", 1000),
        ("2024-01-02", "2024-01-02"),
        ("1:30", "1:30"),
        ("~", None),
        ("'1'", "1"),
        ("!!str 1", "1"),
    ],
)
def test_scalars_mean_what_they_mean_to_kubectl(text, value):
    assert documents(f"a: {text}")[0].data == {"a": value}


def test_as_typed_keeps_the_spelling():
    typed = documents("x: 1\n---\na: 1.10\nb: '010'\nc:\n")[1].as_typed()
    assert typed == {"a": "1.10", "b": "010", "c": None}
    assert isinstance(typed["a"], Plain)
    assert not isinstance(typed["b"], Plain)


def test_positions_count_from_the_top_of_the_file():
    second = documents("a: é😀\n---\nb:\n  c: [1, 2]\n")[1]
    assert (second.locate(("b", "c", 1)).line, second.locate(("b", "c", 1)).column) == (4, 10)
    assert second.locate(("b", "missing")).line == 3
    assert second.part("b").locate(("c",), key=True).column == 3


def test_merge_keys_and_aliases_give_independent_values():
    [document] = documents("a: &a {x: 1, y: [2]}\nb:\n  <<: *a\n  x: 3\n")
    assert document.data["b"] == {"x": 3, "y": [2]}
    assert document.data["b"]["y"] is not document.data["a"]["y"]
    assert document.locate(("b", "y")).line == 1
    assert not document.faults


def test_duplicate_keys_and_tags_are_faults():
    [document] = documents("a: 1\na: 2\nb: !important text\n")
    assert [(f.rule, f.line) for f in document.faults] == [("duplicate-key", 2), ("unknown-tag", 3)]


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_json_reads_as_json(ensure_ascii):
    value = {"a": ["😀", "\\ud83d\\ude00", "\x7f\x85 \u2028"], "b": 0.5}
    assert documents(json.dumps(value, indent="\t", ensure_ascii=ensure_ascii))[0].data == value


@pytest.mark.parametrize(
    ("text", "rule", "line", "words"),
    [
        ("a:\n\tb: 1\n", "yaml-syntax", 2, "tab"),
        ("a: [1\nb: 2\n", "yaml-syntax", 2, "expected"),
        ("a: 1\nb: é\x00\n", "yaml-syntax", 2, "U+0000"),
        ("a: *.txt\n", "yaml-syntax", 1, "alias"),
        ("a: &a [*a]\n", "yaml-syntax", 1, "*a"),
        ("a: 1\nname: {{ .Values.name }}\n", "unrendered-template", 2, "template"),
        ("{{- if .Values.on }}\na: 1\n{{- end }}\n", "unrendered-template", 1, "template"),
        ("\n```yaml\na: 1\n```\n", "yaml-syntax", 2, "code fence"),
        ('// note\n{\n\t"a": 1\n}', "yaml-syntax", 1, "comments"),
        ('{\n  "a": 1,\n  // note\n  "b": 2\n}', "yaml-syntax", 3, "comments"),
        ("a: 1\n```\n", "yaml-syntax", 2, "code fence"),
        ("a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> x\n", "yaml-syntax", 2, "conflict"),
        ("<!DOCTYPE html>\n<p>\n<p>\n<p>\n<style>a: b; c: d", "yaml-syntax", 1, "web page"),
        ("cat <<EOF | kubectl apply -f -\na: 1\nEOF\n", "yaml-syntax", 1, "shell command"),
        ("a:\n\xa0\xa0b: 1\n", "yaml-syntax", 2, "no-break space (U+00A0)"),
        ("a:\n  b:\xa0c\n", "yaml-syntax", 2, "no-break space"),
        ("a:\n-\xa0b\n", "yaml-syntax", 2, "no-break space"),
        ("a: 1\n\xa0\nb: 2\n", "yaml-syntax", 2, "no-break space"),
        ("a:\n- b:\xa0c\n  d: e\n", "yaml-syntax", 2, "no-break space"),
        ('{\n\xa0"a": 1}', "yaml-syntax", 2, "no-break space"),
        ("a: |\n  \xa0b\nc:\n\u3000d: 1\n", "yaml-syntax", 4, "ideographic space"),
        ("\u200ba: 1\n", "yaml-syntax", 1, "zero width space"),
        ("a: 1\n---\n\ufeffb: 1\n", "yaml-syntax", 3, "byte-order mark"),
        pytest.param("[" * 100_000, "limit-exceeded", 1, "nested", id="deep"),
    ],
)
def test_unreadable_text_names_the_cause(text, rule, line, words):
    finding = refusal(text)
    assert (finding.rule, finding.line) == (rule, line)
    assert words in finding.message


@pytest.mark.parametrize("value", ["\xa0a", "a:\xa0b", "-\xa0a", "a\n\xa0b", "\u200ba", "\ufeffa"])
def test_a_no_break_space_within_text_is_text(value):
    data = {"a": [value, {value.replace(":", "").replace("-", ""): value}]}
    assert documents(to_yaml([data]))[0].data == data


def test_a_colon_in_unquoted_text_gets_its_own_fix():
    assert "in quotes" in refusal("a: echo done: yes\n").fix
    assert "in quotes" not in refusal("a: 1\n  b: 2\n").fix


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_every_offset_of_a_long_text_has_its_line(ending):
    lines = ["x" * length for length in (0, 1022, 0, 3000, *range(90))]
    source, offset = Source("in.yaml", ending.join(lines)), 0
    for number, line in enumerate(lines, start=1):
        for column in {0, len(line) // 2, len(line)}:
            place = source.locate(offset + column)
            assert (place.line, place.column) == (number, column + 1)
        offset += len(line + ending)


def test_alias_expansion_is_bounded():
    levels = [f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]" for n in range(1, 12)]
    assert "aliases expand" in refusal("\n".join(["a0: &a0 x", *levels])).message


def test_missing_and_undecodable_files_are_findings(tmp_path):
    (tmp_path / "latin.yaml").write_bytes("a: 1\nb: café\n".encode("latin-1"))
    with pytest.raises(InputError, match=r"latin\.yaml:2:1: error: the byte 0xe9"):
        read(tmp_path / "latin.yaml")
    with pytest.raises(InputError, match="No such file"):
        read(tmp_path / "absent.yaml")
