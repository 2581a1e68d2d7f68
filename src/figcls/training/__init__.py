"""Everything that imports Lightning."""
