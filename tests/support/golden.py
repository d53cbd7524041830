class Golden:
    """Compares text with a file, or rewrites the file under --update-golden."""

    def __init__(self, update):
        self.update = update

    def check(self, path, actual):
        if self.update:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(actual, encoding="utf-8")
        assert path.exists(), f"{path} is missing: run `make golden`"
        assert actual == path.read_text(encoding="utf-8"), f"{path} is stale: run `make golden`"
