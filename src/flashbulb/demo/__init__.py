"""The demo's material: a story, and recordings of it made from photos that PyPI packages ship."""
