"""Code that several lessons share, mostly for those about stacks of layers."""
