"""One reader for each way that users store a dataset."""
