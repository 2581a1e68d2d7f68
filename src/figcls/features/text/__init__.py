"""Features of captions and full texts."""
