"""What several lessons have in common, above all those about stacks of layers."""
