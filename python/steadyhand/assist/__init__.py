"""What gets exported: transfer, goal inference and the tolerance rule."""
