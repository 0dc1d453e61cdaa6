"""Protocols. Each translates its messages into calls of the library, and holds no rules."""
