"""Tells tfgen's own documents from Kubernetes objects."""

from tfgen.documents import Document

GROUP = "tfgen.dev"
API_VERSION = f"{GROUP}/v1"
GENERATOR = "TFJobGenerator"
OVERLAY = "TFJobOverlay"
VALIDATOR = "TFJobValidator"


def is_overlay(document: Document) -> bool:
    return document.kind.lower() == OVERLAY.lower()


def is_job_file(document: Document) -> bool:
    """True as well when the kind or the version is mistyped, so that it can be reported."""
    kind = document.kind.lower()
    is_ours = document.api_version.lower().startswith(GROUP) or kind == GENERATOR.lower()
    return is_ours and kind not in (OVERLAY.lower(), VALIDATOR.lower())
