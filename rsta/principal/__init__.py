"""The ranking layer that works for the principal. It is given public facts only, and never a signal."""
