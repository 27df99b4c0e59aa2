"""What a world is made of, and how one episode in it is played."""
