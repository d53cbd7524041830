"""Inputs that are past one limit each, and the words that their refusal must hold."""

from tfgen.limits import MAX_ALIAS_EXPANSION, MAX_INPUT_BYTES, MAX_JOBS, MAX_NESTING

JOB_FILE = """\
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: mnist}
spec:
  image: example.com/mnist:1
"""
_DEEP = 1_000_000


def _numbers(count):
    return str(list(range(count)))


def sweep(count, name="mnist"):
    job = JOB_FILE.replace("name: mnist", f"name: {name}")
    return f"{job}  sweep: {{args.a: {_numbers(100)}, args.b: {_numbers(count // 100)}}}\n"


def _names(count):
    return [f"a{n}" for n in range(count)]


def volumes(count):
    entries = (f"    {name}: {{mode: scratch, mountPath: /{name}}}\n" for name in _names(count))
    return "  storage:\n" + "".join(entries)


def _anchors(levels):
    return "  a0: &a0 x\n" + "".join(
        f"  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(levels)
    )


def _indented(depth):
    return "".join(f"{' ' * (n + 2)}a:\n" for n in range(depth))


# Whatever reads YAML refuses these.
OF_TEXT = {
    "size": (lambda: JOB_FILE + "#" * MAX_INPUT_BYTES, "larger than"),
    "brackets": (lambda: f"{JOB_FILE}  a: {'[' * _DEEP}{']' * _DEEP}", "nested"),
    "json": (lambda: '{"a":' * _DEEP, "nested"),
    "dashes": (lambda: f"{JOB_FILE}  a:\n  {'- ' * _DEEP}a", "nested"),
    "indentation": (lambda: JOB_FILE + _indented(MAX_NESTING + 1), "nested"),
    "nesting-by-alias": (
        lambda: f"{JOB_FILE}  a: &a {'[' * 60}{']' * 60}\n  b: {'[' * 60}*a{']' * 60}",
        "nested",
    ),
    "aliases": (lambda: JOB_FILE + _anchors(30), "aliases expand"),
    "aliases-of-text": (
        lambda: f"{JOB_FILE}  a: &a {'x' * 2**20}\n  b: [{'*a, ' * 1000}]",
        "aliases expand",
    ),
    "aliases-in-anchors": (
        lambda: (
            f"{JOB_FILE}{_anchors(6)}  b: {''.join(f'&b{n} [' for n in range(80))}"
            f"*a5, *a5, *a5{']' * 80}\n  c: *a6"
        ),
        "aliases expand",
    ),
    "aliases-over-documents": (
        lambda: f"{JOB_FILE}{_anchors(5)}---\n" * (MAX_ALIAS_EXPANSION // 9**5),
        "aliases expand",
    ),
    "merge-keys": (
        lambda: (
            f"{JOB_FILE}  a: &a {dict.fromkeys(range(2000), 1)}\n  b:\n" + "  - <<: *a\n" * 2000
        ),
        "aliases expand",
    ),
}
# Whatever expands a job file refuses these.
OF_JOBS = {
    "sweep": (lambda: sweep(MAX_JOBS + 100), "combinations"),
    "sweep-of-many-fields": (
        lambda: f"{JOB_FILE}  sweep:\n" + "".join(f"    args.a{n}: [1, 2]\n" for n in range(5000)),
        "combinations",
    ),
    "sweep-of-a-large-job": (
        lambda: f"{sweep(MAX_JOBS)}  env: {{A: {'x' * 100_000}}}\n",
        "written out",
    ),
    "volumes": (lambda: JOB_FILE + volumes(5000), "`storage` has 5,000 entries"),
    "variables": (
        lambda: f"{JOB_FILE}  roles: {{ps: {{env: {dict.fromkeys(_names(5000), 'a')}}}}}\n",
        "`roles.ps.env` has 5,000 entries",
    ),
    "pod-template": (
        lambda: f"{JOB_FILE}  podTemplate: {{spec: {{volumes: [{'{name: a}, ' * 5000}]}}}}\n",
        "5,000 entries",
    ),
    "parameters": (
        lambda: f"{JOB_FILE}  parameters: {{a: {'x' * 100_000}}}\n  args: [{'a${a}' * 100_000!r}]",
        "written out",
    ),
}
