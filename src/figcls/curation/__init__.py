"""From articles to reviewed labels."""
