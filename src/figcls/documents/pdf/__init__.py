"""Figures from PDFs, by rules about layout. docs/pdfs.md explains them."""
