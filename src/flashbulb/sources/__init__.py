"""Where frames and affect come from."""
