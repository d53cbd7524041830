"""Random damage to good documents: to their values, their shape and their text."""

import copy
import json
import math

import yaml

ODD_VALUES = [
    *(None, True, False, 0, -1, 1, 7, 0.5, 2**31, 2**63, 10**40, 1e300, math.inf, math.nan),
    *("", " ", "a", "A b", "0", "-1", "1e-3", "1e999", "010", "no", "null", "9" * 5000, "²", "٣"),
    *("é日本🙂", "a\nb", "a\n\n", "\t", "\0", "\x1b[2J", "\x85", "\u2028", "\ufeff", "x" * 300),
    *("%s", "%(a)s", "{0}", "${a}", "$(A)", "{{x}}", "{{inputs.parameters.a}}", "'\"\\", "# a"),
    *(
        "/",
        ".",
        "..",
        "../a",
        "*",
        "**",
        "[",
        "a.b",
        "a:b",
        "a=b",
        "gs://",
        "s3://a",
        "0s",
        "9999h",
    ),
    *([], [None], [[]], [{}], [1], ["a", "a"], [{"name": None}], [{"name": []}], [{"name": "a"}]),
    *({}, {"": ""}, {"a": None}, {"a": {}}, {"a": []}, {"name": 1}, {"$patch": "delete"}),
]
ODD_KEYS = ["", "a b", "é", "1", "<<", "$patch", "$fragments", "from", "items", "name", "a/b.c"]
ODD_TEXTS = [
    *("\t", " ", "\n", "\r", "\n---\n", "\n...\n", ": ", "- ", "? ", " #", "'", '"', "\\", "\xa0"),
    *("{", "}", "[", "]", ",", "&a ", "*a", "<<: ", "|\n", ">-\n", "{{ a }}", "%YAML 1.1\n---\n"),
    *("!!int ", "!!str ", "!!binary ", "!!map ", "!a ", "! ", "\ufeff", "\x85", "\u2028", "🙂"),
]


def mutated(random, text, donors):
    """`donors` are the maps of other documents, whose entries make likelier mistakes."""
    if random.random() < 0.25:
        return _with_damaged_text(random, text)
    documents = list(yaml.load_all(text, yaml.CSafeLoader))
    for _ in range(random.choice([1, 1, 2, 3])):
        _damage_value(random, documents, donors)
    if len(documents) == 1 and random.random() < 0.15:
        return json.dumps(documents[0], default=str)
    return yaml.dump_all(documents, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)


def places(value):
    """Each (map or list, key or index) below the value."""
    keys = range(len(value)) if isinstance(value, list) else value
    for key in keys if isinstance(value, dict | list) else ():
        yield value, key
        yield from places(value[key])


def _damage_value(random, documents, donors):
    if not (choices := list(places(documents))):
        return
    parent, key = random.choice(choices)
    old, action = parent[key], random.random()
    if action < 0.1:
        del parent[key]
    elif action < 0.2 and isinstance(parent, dict):
        parent[random.choice([*ODD_KEYS, key.upper(), key.title()])] = parent.pop(key)
    elif action < 0.2:
        parent.append(copy.deepcopy(old))
    elif action < 0.45 and isinstance(parent, dict):
        parent.update(copy.deepcopy([random.choice(_kin(parent, donors))]))
    elif isinstance(old, str) and "\n" in old:
        parent[key] = _with_damaged_manifest(random, old, donors)
    else:
        parent[key] = copy.deepcopy(random.choice(ODD_VALUES))


def _kin(parent, donors):
    """The entries of the maps that are like this one."""
    alike = [each for each in donors if len(each.keys() & parent.keys()) >= min(2, len(parent))]
    return [entry for each in alike or donors for entry in each.items()]


def _with_damaged_manifest(random, text, donors):
    try:
        return mutated(random, text, donors)
    except yaml.YAMLError:  # it holds placeholders
        return _with_damaged_text(random, text)


def _with_damaged_text(random, text):
    lines = text.splitlines(keepends=True)
    number = random.randrange(len(lines))
    line, odd = lines[number], random.choice(ODD_TEXTS)
    cut = random.randrange(len(line))
    edits = [
        "",
        line * 2,
        line[:cut],
        line[:cut] + odd + line[cut:],
        line.replace(": ", f": {odd}"),
    ]
    lines[number] = random.choice(edits)
    return "".join(lines)
