"""One module for each command, holding its flags and help."""
