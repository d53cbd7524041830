"""Writes docs/reference/rules.md."""

INTRODUCTION = """\
# Rules

<!-- Generated from the rules' declarations by `make golden`. -->

```sh
tfgen explain unknown-role
```

An **error** means that the cluster refuses the object, or that it cannot do what it says. A
**warning** means that it is probably not what was meant.
[Validation](../guides/validate.md) shows how to silence a rule.

| Rule | Severity | Why | Fix |
|---|---|---|---|
"""


def rules_page(rules):
    rows = ((f"`{rule.id}`", rule.severity, rule.reason, rule.fix) for rule in rules)
    return INTRODUCTION + "".join(f"| {' | '.join(map(_cell, row))} |\n" for row in rows)


def _cell(text):
    return text.replace("|", "\\|")
