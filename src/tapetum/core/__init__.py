"""What every layer shares: batches, results, boxes, the camera model, settings and user errors."""
