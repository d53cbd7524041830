"""Pipeline steps that run a job: one description of the work, and a writer for each format."""
