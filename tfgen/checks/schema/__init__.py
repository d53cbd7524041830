"""The shape of objects: which fields exist, and which values each one takes."""
