"""Names that end in a hash, which has to follow whatever changes the job afterwards.

The annotation holds the hash that the name ends in. Empty, it marks a name that is still due one.
"""

from tfgen.documents import Object, dig

HASH = "tfgen.dev/hash"
# The library call that gives a job and its steps their hashed names.
HASH_NAMES = "function(objects) tf.objects(tf.fromObjects(objects) + tf.hashedName())"


def is_hashed(data: Object) -> bool:
    return isinstance(dig(data, "metadata", "annotations", HASH), str)


def plain_name(data: Object) -> str:
    """The name without its hash."""
    name = str(dig(data, "metadata", "name") or dig(data, "metadata", "generateName") or "")
    digest = dig(data, "metadata", "annotations", HASH)
    return name.removesuffix(f"-{digest}") if digest else name.removesuffix("-")


def with_hash(data: Object, digest: str | None) -> Object:
    """The object under another hash; "" for one that is still due, and None for a fixed name."""
    name = plain_name(data) + (f"-{digest}" if digest else "")
    return annotated(data | {"metadata": data["metadata"] | {"name": name}}, {HASH: digest})


def annotated(data: Object, changes: Object) -> Object:
    """The object with these annotations set or, where the value is None, removed."""
    metadata, old = dig(data, "metadata"), dig(data, "metadata", "annotations") or {}
    if not (changes and isinstance(metadata, dict) and isinstance(old, dict)):
        return data
    new = {key: value for key, value in (old | changes).items() if changes.get(key, "") is not None}
    metadata = metadata | {"annotations": new}
    if not new:
        del metadata["annotations"]
    return data | {"metadata": metadata}
