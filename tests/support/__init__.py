"""What the tests share: the real binary under control, and a scripted model server."""
