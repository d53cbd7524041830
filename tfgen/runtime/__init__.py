"""Scripts that run in the training container: standard library only, for Python 3.8 and later.

They are shipped as text, so every edit renames users' ConfigMaps. They hold no doubled opening
brace, which Argo and Helm would take for a template.
"""
