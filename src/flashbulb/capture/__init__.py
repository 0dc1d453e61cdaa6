"""All that changes as frames flow: recent frames, who is active, timers, work still to do."""
