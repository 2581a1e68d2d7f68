"""Train the splitter's two networks, on real compound figures and on ones composed from single pictures."""
