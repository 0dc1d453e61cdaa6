# Nadine's own settings file, with her three models selected. docs/nadine.md has the steps.
perception:
  mqtt:
    primary_host: localhost
    port: 1883
    keepalive: 60
    snapshot_folders: [~/nadine/snapshots]
  selective_memory:
    policy: pad_arousal
    arousal_threshold: 0.25
    memorability_check_interval: 3.0

models:
  embedder: openai/clip-vit-base-patch32
  captioner: moondream2 # this runs code from vikhyatk/moondream2, at revision 2025-06-21
  openface: ~/nadine/weights # the folder of MTL_backbone.pth

camera:
  field_of_view: 65
