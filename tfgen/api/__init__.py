"""One module for each thing that tfgen does, joining the stages from reading to checking."""
