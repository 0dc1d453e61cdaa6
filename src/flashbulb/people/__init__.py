"""Who is there. Unknown is always a valid answer."""
