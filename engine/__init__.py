"""The mathematics, in NumPy alone: no web, no words for users, no global random state."""
