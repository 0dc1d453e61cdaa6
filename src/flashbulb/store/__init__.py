"""Where scenes live. A store holds records and blobs, and knows none of the rules."""
