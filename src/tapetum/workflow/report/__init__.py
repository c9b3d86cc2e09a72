"""One page that says whether a profile's models can be trusted at night."""
