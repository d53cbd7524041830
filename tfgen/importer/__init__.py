"""TFJobs to job files that generate them again."""
