"""From an image file of any format and depth to the pixels that a viewer shows."""
