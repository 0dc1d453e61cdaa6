"""`SelectiveMemory`: the packages below, wired together. It holds no rules of its own."""

from flashbulb.memory.core import SelectiveMemory

__all__ = ["SelectiveMemory"]
