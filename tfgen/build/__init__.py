"""The one path from files to checked objects."""
