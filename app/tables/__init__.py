"""Turns the bytes of a user's file into a typed table and a report. Start reading at `reader`."""
