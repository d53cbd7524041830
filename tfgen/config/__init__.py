"""`.tfgen.yaml`: a repository's settings, and the folder walk that obeys them."""

from tfgen.config.lookup import CONFIG_NAME, Config, Configs

__all__ = ["CONFIG_NAME", "Config", "Configs"]
