"""The `qblue` command: argument parsing and printing only."""
