"""The types of the catalog. Each saves whole or not at all."""
