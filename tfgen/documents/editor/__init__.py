"""Makes YAML or JSON text read as new data, and changes no character that it need not."""

from tfgen.documents.editor.rewriter import rewrite

__all__ = ["rewrite"]
