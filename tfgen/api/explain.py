"""What a field of the job file, or a rule, means."""

import textwrap

from tfgen.checks.catalogue import all_rules
from tfgen.documents import to_yaml
from tfgen.findings import Rule, TfgenError
from tfgen.jobfile.reference import FieldReference, field_names, look_up
from tfgen.phrases import did_you_mean, quoted

_WIDTH = 88


def explain(topic: str) -> str:
    if field := look_up(topic):
        return _field_text(field)
    if rule := all_rules().get(topic.lower()):
        return _rule_text(rule)
    # People often know a field by its last word.
    homes = [name for name in field_names() if name.lower().endswith(f".{topic.lower()}")]
    hint = f"; did you mean {quoted(homes[0])}?" if homes else did_you_mean(topic, topics())
    hint = hint or "; `tfgen explain spec` lists the fields"
    raise TfgenError(f"there is no field or rule {quoted(topic)}{hint}")


def topics() -> list[str]:
    return [*field_names(), *all_rules()]


def _field_text(field: FieldReference) -> str:
    sections = [field.name, _paragraph(field.meaning)]
    if values := field.schema.get("enum"):
        sections.append(_paragraph(f"Values: {', '.join(values)}"))
    if field.children:
        sections.append(_paragraph(f"Fields: {', '.join(field.children)}"))
    sections.append("  Example:\n" + textwrap.indent(to_yaml([field.example]), "    "))
    return "\n\n".join(sections)


def _rule_text(rule: Rule) -> str:
    sections = (
        f"{rule.id} ({rule.severity})",
        _paragraph(rule.reason),
        _paragraph(f"Fix: {rule.fix}"),
    )
    return "\n\n".join(sections) + "\n"


def _paragraph(text: str) -> str:
    return textwrap.fill(
        text, _WIDTH, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
    )
