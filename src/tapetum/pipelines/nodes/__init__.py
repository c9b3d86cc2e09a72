"""What each stage does. A node is imported only when it runs, and hashed with its imports."""
