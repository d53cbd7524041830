"""Old TFJob APIs, ksonnet apps and hand-written TFJobs, to today's API or to a job file."""

from tfgen.migrate.objects import migrate_documents

__all__ = ["migrate_documents"]
