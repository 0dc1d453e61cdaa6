"""Neural networks. Their libraries are imported on first use, never with this package."""

import os

# Both libraries read these when they are imported, and send usage data otherwise.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
