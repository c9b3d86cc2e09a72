"""Tables and charts of our scores, beside the published ones."""
