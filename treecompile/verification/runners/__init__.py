"""One module for each language, whose `RUNNER` builds and runs a file."""
