"""From sound to turns: where speech is, whose it is, and what it says."""
