"""Measures Slopelab's speed and memory against their targets. docs/performance.md describes the method."""
