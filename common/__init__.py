"""Errors, settings, YAML and safe storage: nothing about networks or Boltzmann machines."""
