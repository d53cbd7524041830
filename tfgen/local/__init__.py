"""Runs generated jobs as processes on this machine, in the place of a controller and a kubelet."""
