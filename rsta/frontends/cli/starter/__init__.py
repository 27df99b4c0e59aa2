"""What `rsta init` finds in its inputs, and the rsta.yaml that it writes from them."""
