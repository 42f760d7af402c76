"""Asks the guards what they would have said to the calls in the agents' transcripts."""
