"""The forms that Kubernetes demands of names and other text."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = rf"{_LABEL}(?:\.{_LABEL})*"
_NAME_PART = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_QUANTITY = (
    r"([-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+))(?:([KMGTPE]i|[numkMGTPE])|[eE]([-+]?[0-9]{1,3}))?"
)
_UNITS = {
    **{f"{prefix}i": Decimal(1024) ** power for power, prefix in enumerate("KMGTPE", 1)},
    **{prefix: Decimal(1000) ** power for power, prefix in enumerate("num kMGTPE", -3)},
}


class Format(NamedTuple):
    """`noun` follows "is not"; `demand` follows "Use"."""

    noun: str
    demand: str
    accepts: Callable[[str], bool]


def _matching(pattern: str, longest: int = 253) -> Callable[[str], bool]:
    return lambda text: len(text) <= longest and re.fullmatch(pattern, text) is not None


@lru_cache(maxsize=1024)
def parse_quantity(value: str | float | None) -> Decimal | None:
    match = re.fullmatch(_QUANTITY, str(value))
    if match is None:
        return None
    return Decimal(f"{match[1]}e{match[3] or 0}") * _UNITS.get(match[2], 1)


def _is_ip_address(text: str) -> bool:
    from ipaddress import ip_address

    try:
        # Kubernetes still takes leading zeros in the fields that always did.
        ip_address(re.sub(r"\b0+(?=[0-9])", "", text))
    except ValueError:
        return False
    return "%" not in text


def _is_timestamp(text: str) -> bool:
    pattern = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)"
    return re.fullmatch(pattern, text) is not None


def _is_base64(text: str) -> bool:
    joined = re.sub(r"[\r\n]", "", text)
    return len(joined) % 4 == 0 and re.fullmatch(r"[A-Za-z0-9+/]*={0,2}", joined) is not None


def _has_no_backsteps(text: str) -> bool:
    return ".." not in text.split("/")


def _is_relative_path(text: str) -> bool:
    return not text.startswith("/") and _has_no_backsteps(text)


_is_label_key = _matching(rf"(?:(?=[^/]{{1,253}}/){_SUBDOMAIN}/)?{_NAME_PART}", 317)
_is_key_text = _matching(r"[-._a-zA-Z0-9]+")
_ENDS = "with a letter or digit at each end"
_KEY_DEMAND = f"at most 63 letters, digits, `-`, `_` and `.`, {_ENDS}, after an optional `domain/`"

FORMATS = {
    "dns-label": Format(
        "a valid name",
        f"at most 63 lower-case letters, digits and `-`, {_ENDS}",
        _matching(_LABEL, 63),
    ),
    "service-name": Format(
        "a valid name",
        "at most 63 lower-case letters, digits and `-`, with a letter first and no `-` last",
        _matching(rf"(?=[a-z]){_LABEL}", 63),
    ),
    "dns-subdomain": Format(
        "a valid name",
        f"at most 253 lower-case letters, digits, `-` and `.`, {_ENDS}",
        _matching(_SUBDOMAIN),
    ),
    "source-name": Format(
        "a valid name",
        "at most 253 lower-case letters, digits, `-` and `.`, starting with a letter or digit",
        _matching(rf"{_SUBDOMAIN}-*"),
    ),
    "api-version": Format(
        "an API version", "the form `group/version`", _matching(r"(?:[^/]*/)?[^/]+")
    ),
    "driver-name": Format(
        "a valid driver name",
        f"at most 63 letters, digits, `-` and `.`, {_ENDS}",
        _matching(f"(?i){_SUBDOMAIN}", 63),
    ),
    "search-domain": Format(
        "a valid search domain",
        "a lower-case domain name",
        _matching(rf"\.|_?{_LABEL}(?:\._?{_LABEL})*\.?".replace("[-a-z", "[-_a-z"), 254),
    ),
    "port-name": Format(
        "a valid port name",
        "at most 15 lower-case letters, digits and single inner `-`, with at least one letter",
        _matching(rf"(?=.*[a-z])(?!.*--){_LABEL}", 15),
    ),
    "label-key": Format("a valid key", _KEY_DEMAND, _is_label_key),
    "annotation-key": Format("a valid key", _KEY_DEMAND, lambda text: _is_label_key(text.lower())),
    "label-value": Format(
        "a valid label value",
        f"at most 63 letters, digits, `-`, `_` and `.`, {_ENDS}",
        _matching(f"(?:{_NAME_PART})?"),
    ),
    "data-key": Format(
        "a valid key",
        "letters, digits, `-`, `_` and `.`, not starting with `..`",
        lambda text: _is_key_text(text) and text != "." and not text.startswith(".."),
    ),
    "variable-name": Format(
        "a valid variable name", "printable ASCII without `=`", _matching(r"[ -<>-~]+", 2**20)
    ),
    "header-name": Format(
        "a valid header name", "letters, digits and `-`", _matching(r"[-A-Za-z0-9]+", 2**20)
    ),
    "sysctl-name": Format(
        "a valid sysctl name",
        "lower-case words joined by `.` or `/`",
        _matching(rf"(?:{_LABEL}[./])*{_LABEL}".replace("[-a-z", "[-_a-z")),
    ),
    "image": Format(
        "a valid image", "a name with no space around it", lambda text: text == text.strip()
    ),
    "ip-address": Format("an IP address", "an IPv4 or IPv6 address", _is_ip_address),
    "absolute-path": Format(
        "an absolute path", "a path that starts with `/`", lambda text: text.startswith("/")
    ),
    "host-path": Format("a plain path", "a path without `..`", _has_no_backsteps),
    "relative-path": Format(
        "a path inside the volume", "a path with no leading `/` and no `..`", _is_relative_path
    ),
    "file-name": Format(
        "a path inside the volume",
        "a path with no leading `/` and no `..`",
        lambda text: _is_relative_path(text) and not text.startswith(".."),
    ),
    "name-part": Format(
        "usable in the name of a Job",
        f"lower-case letters, digits and `-`, {_ENDS}",
        _matching(_LABEL),
    ),
    "manager": Format(
        "a controller's name",
        "a domain and a path, such as `example.com/controller`",
        _matching(rf"{_SUBDOMAIN}/[-A-Za-z0-9/._~%!$&'()*+,;=:]+"),
    ),
    "rule-name": Format(
        "a valid rule name",
        "at most 128 letters, digits and `_`, with a letter first",
        _matching(r"[A-Za-z](?:[A-Za-z0-9_,:]*[A-Za-z0-9_])?", 128),
    ),
    "storage-uri": Format(
        "a storage URI",
        "the form `scheme://path`, such as `hf://owner/name` or `s3://bucket/path`",
        _matching(r"[A-Za-z][A-Za-z0-9+.-]*://.+", 2048),
    ),
    "process-count": Format(
        "a number of processes",
        "a positive number in quotes, `auto`, `cpu` or `gpu`",
        _matching(r"[1-9][0-9]*|auto|cpu|gpu|xpu|npu"),
    ),
    "timestamp": Format("a timestamp", "the form `2024-01-31T12:00:00Z`", _is_timestamp),
    "base64": Format("base64", "base64, or put plain text in a field that takes it", _is_base64),
    "quantity": Format(
        "a quantity",
        "a number with an optional unit: `m`, `k`, `M`, `G`, `T`, or `Ki`, `Mi`, `Gi`, `Ti`",
        lambda text: parse_quantity(text) is not None,
    ),
}
