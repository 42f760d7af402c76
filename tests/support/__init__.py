"""What the tests share: scratch machines, outside programs and real agent hosts."""
