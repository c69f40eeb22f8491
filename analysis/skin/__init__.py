"""Faults that the evaluated skin shows. A bone map is a guess, so these take little from it but a leg's length."""
