"""ONNX graphs built from the makers' own safetensors, for the pinned checkpoints only.

This is what lets the default models run without PyTorch. Tests hold each graph against
transformers. A change to what a builder writes needs a new `version` in `models/catalogue.py`.
"""
