"""Finds and reads the transcripts that each agent keeps of its sessions."""
