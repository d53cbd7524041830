"""What controllers do with each kind of job: labels, names, durations and conditions."""
