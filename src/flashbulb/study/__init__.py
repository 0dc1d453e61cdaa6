"""Comparing policies on a lab's recordings."""
