"""Slopelab's speed and memory, beside their targets. docs/performance.md describes the method."""
