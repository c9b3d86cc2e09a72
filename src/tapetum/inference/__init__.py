"""Using a trained model on pictures, and drawing and writing what it finds."""
